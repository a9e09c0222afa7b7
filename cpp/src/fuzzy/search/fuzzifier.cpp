#include "fuzzy/search/fuzzifier.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "fuzzy/solve/seeding.hpp"

namespace softroot::fuzzy {
namespace {

constexpr double kLargestPower = 500;

// The factor by which one iteration at m = 2 widens a small gap between two prototypes at the grand
// mean: 4 times the eigenvalue of Yu, Cheng and Huang (2004). Measured by running the iteration,
// so that it holds for every smooth geometry. Stops early once it is clearly above `enough`.
double gap_growth(const TiledData& data, double enough) {
  const Geometry& geometry = data.geometry();
  const Rule rule = power_rule(2);
  Random random(0);
  // After a step they are averages of the data, and their differences keep within its domain.
  const State seeds = random_seeds(data, 3, random);
  const State points = geometry.update(data.sums(geometry.prepare(seeds), rule, false), seeds);
  State mean = points.topRows(1);
  double total_weight = 0;
  for (int step = 0; step < 2; ++step) {
    const Sums sums = data.sums(geometry.prepare(mean), rule, false);
    mean = geometry.update(sums, mean);
    total_weight = sums.masses()[0];
  }

  // The gap is held where the two memberships differ by this much: linear, yet above rounding.
  constexpr double kContrast = 0.03;
  State gap = 0.05 * (points.row(0) - 0.6 * points.row(1) - 0.4 * points.row(2));
  double growth = 1, expected_contrast = 0;
  for (int step = 0; step < 16; ++step) {
    State pair(2, mean.cols());
    pair << mean + gap, mean - gap;
    for (int shrunk = 0; shrunk < 50 && !geometry.feasible(pair); ++shrunk) {
      gap /= 2;
      expected_contrast /= 2;
      pair << mean + gap, mean - gap;
    }
    const Sums sums = data.sums(geometry.prepare(pair), rule, false);
    // u1^2 + u2^2 = (1 + (u1 - u2)^2) / 2
    const double contrast = std::sqrt(std::max(2 * sums.masses().sum() / total_weight - 1, 1e-14));
    if (step > 0) {
      const double previous = std::exchange(growth, contrast / expected_contrast);
      const bool steady = std::abs(growth - previous) < 0.003 * growth;
      if (step > 1 && (std::min(growth, previous) > 1.1 * enough || (steady && step > 5))) break;
    }
    const State next = geometry.update(sums, pair);
    const double factor = std::min(kContrast / (contrast * growth), 1e3);
    gap = factor * (next.row(0) - next.row(1)) / 2;
    expected_contrast = factor * contrast;
  }
  return growth;
}

}  // namespace

double safe_fuzzifier(const TiledData& data) {
  const Geometry& geometry = data.geometry();
  // The eigenvalue is at least 1 / d. A geometry that is not smooth has no such bound, and finds
  // its m by watching for merged clusters.
  const bool few_features = geometry.traits.has_plain_centers() &&
                            !geometry.traits.has_categories && !data.points().heights &&
                            data.points().cols() <= 3;
  if (few_features || !geometry.smooth) return 2;
  const double eigenvalue = gap_growth(data, 4.0 / 3) / 4;
  if (!(eigenvalue < 1.0 / 3)) return 2;
  return 1 + 1 / std::min(std::ceil(1 / eigenvalue - 2), kLargestPower);
}

double lower_fuzzifier(double m) {
  const double power = std::round(1 / (m - 1));
  return power >= kLargestPower ? m : 1 + 1 / std::max(power + 1, std::round(1.4 * power));
}

std::vector<Index> merged_clusters(const TiledData& data, const State& state, const Rule& rule,
                                   double closeness) {
  const Kernels& kernels = data.kernels();
  const Prototypes prototypes = data.geometry().prepare(state);
  const Index k = state.rows();
  const auto overlap = data.reduce(k, k * k, [&](const Tile& tile, Cursor& cursor, double* sums) {
    TileRow* roots = cursor.costs(tile, prototypes, is_absolute(rule));
    to_memberships(kernels, rule, roots, k, tile.count);
    for (Index j = 0; j < k; ++j) {
      kernels.multiply(roots[j], *tile.weight, tile.count, roots[j]);
      kernels.square_root(roots[j], tile.count, roots[j]);
    }
    kernels.add_moments(roots, k, roots, k, tile.count, sums);
  });

  std::vector<Index> merged_into(k);
  bool any = false;
  for (Index j = 0; j < k; ++j) {
    const auto alike = [&](Index l) {
      return overlap[l * k + j] >
             (1 - closeness) * std::sqrt(overlap[l * k + l] * overlap[j * k + j]);
    };
    Index first = 0;
    while (first < j && !alike(first)) ++first;
    merged_into[j] = first < j ? merged_into[first] : j;
    any |= first < j;
  }
  return any ? merged_into : std::vector<Index>{};
}

}  // namespace softroot::fuzzy
