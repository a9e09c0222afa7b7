#include "fuzzy/tables.hpp"

#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/reduction.hpp"
#include "fuzzy/tuning.hpp"

namespace softroot::fuzzy {

Tables::Tables(const Data& data, const Survey& survey, const Recipe& recipe,
               const FuzzyModel& model, const Frame& frame, Index k, Executor& executor) {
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
    local_ = table_of(histogram_ ? histogram_->view() : data.points(), recipe.geometry);
  }

  const Index size = sample_size(k, data.n_features(), survey.sparse);
  if (remote_ || (!recipe.geometry && local_->points().rows() > 2 * size)) {
    sampled_ = draw_sample(rows(), survey, size);
    if (remote_) require_distinct_rows(sampled_->view(), k, executor);
    // Data that is nearly all one value can leave a sample too few others to seed from.
    if (count_distinct_rows(sampled_->view(), k, executor) == k) {
      sample_ = table_of(sampled_->view(), nullptr);
    }
    if (remote_) remote_->use_witnesses(*sample_);
  }
  if (!is_shaped(model)) return;
  // Standardised columns suit round groups; whitened ones suit long groups side by side.
  for (const GeometryFactory plain : {make_standardized, make_mahalanobis}) {
    const Table& table = *plain_tables_.emplace_back(table_of(sample().points(), plain));
    nurseries.push_back(
        {&table, recipe.auto_noise || has_noise(model) ? default_noise_cost(table, {}, k) : 0});
  }
}

}  // namespace softroot::fuzzy
