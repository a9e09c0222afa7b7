#include "fuzzy/search/screening.hpp"

#include <algorithm>

#include "fuzzy/data/extremes.hpp"
#include "fuzzy/geometries/catalog.hpp"
#include "fuzzy/search/auto_scales.hpp"

namespace softroot::fuzzy {

Screening::Screening(const Data& data, const ColumnStats& stats, const FuzzyModel& model,
                     bool auto_noise, const FuzzyOptions& options, Executor& executor)
    : data_(data), stats_(stats) {
  // Enough rows to tell a majority of 60% from one of 55%.
  constexpr Index kSampledRows = 1000;
  // With no noise cluster, only a few rows are expected to be wild.
  constexpr double kNearlyAll = 0.95;
  const Traits& traits = traits_of(model);
  const Points& points = data.points();
  if (!points.dense || points.known_labels || !(auto_noise || traits.has_covariances)) return;
  const Bulk bulk(points, model.columns, sample_rows(points, kSampledRows),
                  auto_noise ? kLeastInliers : kNearlyAll);

  std::vector<std::pair<Index, double>> far_ends, markers;
  bool has_far_group = false;
  Suspicion stray;
  for (Index f = 0; f < points.cols(); ++f) {
    for (const double extreme : {stats.least[f], stats.greatest[f]}) {
      if (!bulk.is_far(f, extreme)) continue;
      far_ends.emplace_back(f, extreme);
      const Tail tail(points, bulk, f, extreme);
      if (tail.is_one_value()) markers.emplace_back(f, extreme);
      has_far_group |= tail.has_group && !tail.is_one_value();
      if (tail.n_extreme > 0) stray = {Mistake::stray_rows, f, tail.first_extreme, extreme};
    }
  }
  if (far_ends.empty()) return;
  const auto leaving_enough = [&](std::vector<double> weights) {
    const Index k = options.n_clusters;
    if (count_distinct_rows(weighted_by(weights).points(), k, executor) < k) weights.clear();
    return weights;
  };
  Index n_far = 0;
  moment_weights_ = leaving_enough(weights_without(points, [&](Index row) {
    const bool far = std::any_of(far_ends.begin(), far_ends.end(), [&](const auto& end) {
      return bulk.is_far(end.first, cell(points.dense, row, end.first));
    });
    n_far += far && counts(points, row);
    return far;
  }));

  if (auto_noise && traits.has_covariances && !has_far_group) {
    fit_weights_ = moment_weights_;
  } else if (auto_noise && !markers.empty()) {
    fit_weights_ = leaving_enough(weights_without(points, [&](Index row) {
      return std::any_of(markers.begin(), markers.end(), [&](const auto& marker) {
        return cell(points.dense, row, marker.first) == marker.second;
      });
    }));
  } else if (!auto_noise && model.noise_cost == 0 && options.initial_centers.empty() &&
             n_far <= points.cols() && !moment_weights_.empty()) {
    fit_weights_ = moment_weights_;
    suspicion_ = stray;
  }
  if (moment_weights_.empty()) return;
  stats_.typical = typical_row(for_moments().points());
  for (Index f = 0; f < points.cols(); ++f) {
    if (std::isnan(stats_.typical[f])) stats_.typical[f] = stats.typical[f];
  }
}

Data Screening::weighted_by(const std::vector<double>& weights) const {
  if (weights.empty()) return data_;
  Points points = data_.points();
  points.weights = MatrixView(weights.data(), points.rows());
  return points;
}

}  // namespace softroot::fuzzy
