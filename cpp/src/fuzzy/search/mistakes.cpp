#include "fuzzy/search/mistakes.hpp"

#include <algorithm>
#include <cmath>

#include "fuzzy/data/extremes.hpp"
#include "fuzzy/geometries/catalog.hpp"

namespace softroot::fuzzy {
namespace {

// In fewer rows, any of these patterns can be chance.
constexpr Index kLeastRowsToJudge = 20;

// Whole numbers that take each of n successive values once, or that rise or fall all the way. So
// does a measurement that the table is sorted by, but its steps are uneven, and it has ties unless
// its values lie far apart.
bool numbers_the_rows(const MatrixView& x, Index f, double least, double greatest) {
  const Index n = x.rows;
  if (!(greatest - least >= n - 1) || least != std::floor(least)) return false;
  const bool successive = greatest - least == n - 1, rising = cell(x, 0, f) == least;
  constexpr double kSureOfTies = 4;  // The number that chance would give.
  const bool crowded = 0.5 * n * n / (greatest - least) >= kSureOfTies;
  const double step = (greatest - least) / (n - 1);
  std::vector<bool> seen(successive ? n : 0);
  for (Index row = 0; row < n; ++row) {
    const double value = cell(x, row, f);
    if (value != std::floor(value)) return false;
    if (successive) {
      const auto place = static_cast<Index>(value - least);
      if (seen[place]) return false;
      seen[place] = true;
    } else if (row > 0) {
      const double gain = (rising ? 1 : -1) * (value - cell(x, row - 1, f));
      if (!(crowded ? gain > 0 : gain == step)) return false;
    }
  }
  return true;
}

// A centre far outside a column's bulk, with only a few rows or one repeated value out there.
Suspicion captured_cluster(const Points& points, const ColumnStats& stats, const FuzzyModel& model,
                           const std::vector<Index>& rows) {
  constexpr Index kFewRows = 5;
  const Bulk bulk(points, model.columns, rows, 0.5);
  const auto centers = as_eigen(model.centers);
  Index column = -1;
  double farthest = 0, extreme = 0;
  for (Index f = 0; f < points.cols(); ++f) {
    for (const double center : {centers.col(f).minCoeff(), centers.col(f).maxCoeff()}) {
      const double offset = center - bulk.medians[f];
      if (!bulk.is_far(f, center) || std::abs(offset) <= farthest * bulk.radii[f]) continue;
      farthest = std::abs(offset) / bulk.radii[f];
      column = f;
      extreme = offset > 0 ? stats.greatest[f] : stats.least[f];
    }
  }
  if (column < 0) return {};
  const Tail tail(points, bulk, column, extreme);
  if (tail.n_extreme == 0 || !(tail.is_one_value() || tail.n_rows <= kFewRows)) return {};
  return {tail.n_rows <= kFewRows ? Mistake::outliers : Mistake::repeated_value, column,
          tail.first_extreme, extreme};
}

// A column that dwarfs all the others together, even within the clusters. One that is wide only
// because the groups lie far apart along it is no mistake.
Suspicion dominant_column(const Points& points, const FuzzyModel& model,
                          const std::vector<Index>& rows) {
  constexpr double kInAll = 15, kWithinClusters = 4;  // Ratios of standard deviations.
  const Matrix sample = gather(points.dense, rows);
  Eigen::ArrayXd variances(sample.cols);
  for (Index f = 0; f < sample.cols; ++f) {
    double n = 0, sum = 0, squares = 0;
    for (Index i = 0; i < sample.rows; ++i) {
      const double offset = sample(i, f) - model.centers(0, f);
      if (!std::isnan(offset)) ++n, sum += offset, squares += offset * offset;
    }
    variances[f] = std::max(squares - sum * sum / std::max(n, 1.0), 0.0) / std::max(n, 1.0);
  }
  Index f = 0;
  const double largest = variances.maxCoeff(&f);
  variances[f] = 0;
  const double others = variances.sum();
  if (!(others > 0 && largest > kInAll * kInAll * others)) return {};
  double within = 0;
  for (Index i = 0; i < sample.rows; ++i) {
    if (std::isnan(sample(i, f))) continue;
    within += (as_eigen(model.centers).col(f).array() - sample(i, f)).square().minCoeff();
  }
  if (!(within > kWithinClusters * kWithinClusters * others * sample.rows)) return {};
  return {Mistake::dominant_column, f, -1, std::sqrt(largest / others)};
}

// Most points have next to no kernel value with even their nearest landmark.
Suspicion isolating_gamma(const Points& points, const FuzzyModel& model,
                          const std::vector<Index>& rows) {
  constexpr double kIsolated = 4.6;  // The kernel is 0.01.
  const Matrix sample = gather(points.dense, rows);
  std::vector<double> nearest(sample.rows, HUGE_VAL);
  for (Index i = 0; i < sample.rows; ++i) {
    for (Index l = 0; l < model.landmarks.rows; ++l) {
      const double distance =
          (as_eigen(model.landmarks).row(l) - as_eigen(sample).row(i)).squaredNorm();
      if (distance > 0) nearest[i] = std::min(nearest[i], distance);
    }
  }
  std::sort(nearest.begin(), nearest.end());
  const double usual = nearest[nearest.size() / 2];
  if (!(std::isfinite(usual) && model.gamma * usual > kIsolated)) return {};
  return {Mistake::isolating_gamma, -1, -1, model.gamma};
}

}  // namespace

Suspicion find_mistake(const Points& points, const ColumnStats& stats, const FuzzyModel& model) {
  constexpr Index kMostRows = 255, kShareOfRows = 64;  // One in so many.
  const Traits& traits = traits_of(model);
  const Index n = points.rows(), d = points.cols();
  if (!points.dense || traits.precomputed || n < kLeastRowsToJudge || model.n_clusters() < 2) {
    return {};
  }
  const Columns& columns = model.columns;
  for (Index f = 0; d > 1 && f < d; ++f) {
    if (!columns.weights.empty() && columns.weights[f] == 0) continue;
    if (numbers_the_rows(points.dense, f, stats.least[f], stats.greatest[f])) {
      return {Mistake::row_numbers, f};
    }
  }
  // The centres of directions are not in the columns' units.
  if (traits.angular) return {};
  const std::vector<Index> rows =
      sample_rows(points, std::clamp(n / kShareOfRows, kLeastRowsToJudge, kMostRows));
  Suspicion found = captured_cluster(points, stats, model, rows);
  if (!found && traits.centred && traits.scaling == Scaling::common && model.noise_cost == 0) {
    found = dominant_column(points, model, rows);
  }
  if (!found && traits.has_gamma && traits.centred) found = isolating_gamma(points, model, rows);
  return found;
}

}  // namespace softroot::fuzzy
