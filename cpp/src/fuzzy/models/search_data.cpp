#include "fuzzy/models/search_data.hpp"

#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/search/auto_scales.hpp"
#include "fuzzy/search/sample.hpp"

namespace softroot::fuzzy {

SearchData::SearchData(const Data& data, const ColumnStats& stats, const FitSpec& spec,
                       const FuzzyModel& model, const Frame& frame, const FuzzyOptions& options,
                       Executor& executor) {
  const Index k = options.n_clusters;
  const Traits& traits = traits_of(model);
  const auto table_of = [&](const Points& points, GeometryFactory geometry) {
    auto data = std::make_unique<TiledData>(GeometryContext{model, traits, frame, points, executor},
                                            geometry);
    data->cache();
    return data;
  };
  if (data.source()) {
    remote_.emplace(*data.source(), model, traits, frame, executor);
  } else {
    const bool may_bin = !traits.has_landmarks;
    if (may_bin) histogram_ = histogram_of(data.points(), stats, executor);
    local_ = std::make_unique<TiledData>(
        GeometryContext{model, traits, frame, histogram_ ? histogram_->view() : data.points(),
                        executor},
        spec.geometry);
  }

  const Index size = sample_size(k, data.n_features(), stats.sparse);
  const bool large = local_ && !spec.square && local_->points().rows() > 2 * size;
  // From the sample's optimum a plain fit often ends before a copy would have paid for itself.
  const bool plain = traits.euclidean && !stats.sparse;
  const bool defer = large && plain && options.initial_centers.empty();
  if (local_ && !defer) local_->cache();
  if (remote_ || large) {
    sampled_ = draw_sample(rows(), stats, size);
    if (remote_) require_distinct_rows(sampled_->view(), k, executor);
    // Data that is nearly all one value can leave a sample too few others to seed from.
    if (count_distinct_rows(sampled_->view(), k, executor) == k) {
      sample_ = table_of(sampled_->view(), spec.geometry);
    }
    if (remote_) remote_->use_witnesses(*sample_);
    if (defer) sample_ ? local_->cache_after(24) : local_->cache();
  }
  if (!traits.has_covariances) return;
  // Standardised columns suit round groups; whitened ones suit long groups side by side.
  for (const GeometryFactory make : {make_standardized, make_mahalanobis}) {
    const TiledData& data = *plain_tables_.emplace_back(table_of(sample().points(), make));
    nurseries.push_back(
        {&data, spec.auto_noise || has_noise(model) ? default_noise_cost(data, {}, k) : 0});
  }
}

}  // namespace softroot::fuzzy
