#include "fuzzy/search/auto_scales.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace softroot::fuzzy {
namespace {

struct Costed {
  double nearest;
  double mean;  // Over the clusters.
  double weight;
};

// Every point that counts, nearest first.
std::vector<Costed> cost_points(const TiledData& data, const State& state) {
  const Kernels& kernels = data.kernels();
  const Prototypes prototypes = data.geometry().prepare(state);
  const Index k = state.rows();
  std::vector<Costed> points(data.points().rows());
  data.for_each_tile(k, data.n_blocks(k), [&](Index, const Tile& tile, Cursor& cursor) {
    const TileRow* costs = cursor.costs(tile, prototypes, true);
    TileRow* out = cursor.spare_area.take(3);
    out[0] = costs[0];
    kernels.fill(0, tile.count, out[1]);
    out[2] = *tile.weight;
    for (Index j = 0; j < k; ++j) {
      kernels.minimum(out[0], costs[j], tile.count, out[0]);
      kernels.add_scaled(out[1], 1.0 / k, costs[j], tile.count, out[1]);
    }
    kernels.store(out, 3, 0, tile.count, Dtype::f64, &points[tile.first]);
  });
  points.erase(std::remove_if(points.begin(), points.end(), [](auto& p) { return p.weight == 0; }),
               points.end());
  std::sort(points.begin(), points.end(), [](auto& a, auto& b) { return a.nearest < b.nearest; });
  return points;
}

double total_weight(const std::vector<Costed>& points) {
  return std::accumulate(points.begin(), points.end(), 0.0,
                         [](double sum, const Costed& p) { return sum + p.weight; });
}

double quantile(const std::vector<Costed>& points, double share) {
  double left = share * total_weight(points);
  for (const Costed& point : points) {
    if ((left -= point.weight) <= 0) return point.nearest;
  }
  return points.back().nearest;
}

double mean_of(const std::vector<Costed>& points, double Costed::* field) {
  double sum = 0;
  for (const Costed& point : points) sum += point.weight * point.*field;
  return sum / total_weight(points);
}

// Keeps at least one point.
std::vector<Costed> within(std::vector<Costed> points, double limit) {
  while (points.size() > 1 && points.back().nearest > limit) points.pop_back();
  return points;
}

}  // namespace

State hard_clusters(const TiledData& sample, const Starts& starts, Index k, double noise_cost,
                    std::uint64_t seed) {
  constexpr double kIterations = 120;
  const SearchPlan plan{starts, k, {}, kIterations, kRoughKMeans, seed};
  return search(sample, hard_rule(noise_cost), plan).optima[0].state;
}

Pilot plain_pilot(const TiledData& sample) {
  return [&sample](Index k, double noise_cost) {
    return hard_clusters(sample, starts_on(sample, Init::k_means_plus_plus), k, noise_cost);
  };
}

double cost_quantile(const TiledData& data, const State& state, double share) {
  return std::max(quantile(cost_points(data, state), share), data.geometry().least_cost());
}

double default_noise_cost(const TiledData& sample, const Pilot& pilot, Index k) {
  // First a generous limit, from the bulk of the points about their own centre.
  double limit = 0;
  for (int round = 0; round < 4; ++round) {
    const auto points = cost_points(sample, pilot(1, limit));
    const double bulk = quantile(points, 0.75);
    // Where most points coincide, there is no bulk to measure.
    limit = std::max(16 * (bulk > 0 ? bulk : mean_of(points, &Costed::nearest)),
                     sample.geometry().least_cost());
  }
  // Then the mean cost between inliers and clusters (Dave 1991), but at least twice the distance to
  // the clusters' own fringes: any less would shave the tail off a skewed cluster and move it.
  const auto inliers = within(cost_points(sample, pilot(k, limit / 4)), limit / 4);
  const double fringe = quantile(within(inliers, 16 * quantile(inliers, 0.75)), 0.999);
  return std::max({mean_of(inliers, &Costed::mean), 4 * fringe, sample.geometry().least_cost()});
}

double default_temperature(const TiledData& sample, const Pilot& pilot, Index k,
                           double noise_cost) {
  auto points = cost_points(sample, pilot(k, noise_cost));
  if (noise_cost > 0) points = within(std::move(points), noise_cost);
  return std::max(2 * mean_of(points, &Costed::nearest) / sample.points().cols(),
                  sample.geometry().least_cost());
}

}  // namespace softroot::fuzzy
