#include "fuzzy/tables.hpp"

#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/reduction.hpp"
#include "fuzzy/tuning.hpp"

namespace softroot::fuzzy {

Tables::Tables(const Data& data, const Survey& survey, const Recipe& recipe,
               const FuzzyModel& model, const Frame& frame, const FuzzyOptions& options,
               Executor& executor) {
  const Index k = options.n_clusters;
  const auto table_of = [&](const Points& points, GeometryFactory geometry) {
    auto table = std::make_unique<Table>(points, model, frame, executor, geometry);
    table->cache();
    return table;
  };
  if (data.source()) {
    remote_.emplace(*data.source(), model, frame, executor);
  } else {
    const bool may_bin = model.kind < ModelKind::kernel && !recipe.geometry;
    if (may_bin) histogram_ = histogram_of(data.points(), survey, executor);
    local_ = std::make_unique<Table>(histogram_ ? histogram_->view() : data.points(), model, frame,
                                     executor, recipe.geometry);
  }

  const Index size = sample_size(k, data.n_features(), survey.sparse);
  const bool large = local_ && !recipe.geometry && local_->points().rows() > 2 * size;
  // From the sample's optimum a plain fit often ends before a copy would have paid for itself.
  const bool plain =
      model.kind == ModelKind::centers && model.metric == Metric::euclidean && !survey.sparse;
  const bool defer = large && plain && options.initial_centers.empty();
  if (local_ && !defer) local_->cache();
  if (remote_ || large) {
    sampled_ = draw_sample(rows(), survey, size);
    if (remote_) require_distinct_rows(sampled_->view(), k, executor);
    // Data that is nearly all one value can leave a sample too few others to seed from.
    if (count_distinct_rows(sampled_->view(), k, executor) == k) {
      sample_ = table_of(sampled_->view(), nullptr);
    }
    if (remote_) remote_->use_witnesses(*sample_);
    if (defer) sample_ ? local_->cache_after(24) : local_->cache();
  }
  if (!is_shaped(model)) return;
  // Standardised columns suit round groups; whitened ones suit long groups side by side.
  for (const GeometryFactory make : {make_standardized, make_mahalanobis}) {
    const Table& table = *plain_tables_.emplace_back(table_of(sample().points(), make));
    nurseries.push_back(
        {&table, recipe.auto_noise || has_noise(model) ? default_noise_cost(table, {}, k) : 0});
  }
}

}  // namespace softroot::fuzzy
