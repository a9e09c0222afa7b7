#include "fuzzy/solve/seeding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/infinity.hpp"

namespace softroot::fuzzy {
namespace {

// A non-negative number for every point, kept as tiles, to draw points by.
class Scores {
 public:
  explicit Scores(const TiledData& data)
      : data_(&data), rows_(data.n_tiles() * sizeof(TileRow)), totals_(data.n_tiles()) {}

  // Sets a tile's scores to `values` times the points' weights, but no higher than `ceiling`.
  void set(const Tile& tile, const TileRow& values, const Scores* ceiling) {
    const Kernels& kernels = data_->kernels();
    const Index t = tile.first / kernels.tile_size;
    TileRow& row = rows_.data<TileRow>()[t];
    kernels.multiply(values, *tile.weight, tile.count, row);
    if (ceiling) kernels.minimum(row, ceiling->rows_.data<TileRow>()[t], tile.count, row);
    totals_[t] = 0;
    kernels.add_totals(&row, 1, tile.count, &totals_[t]);
  }

  double total() const { return std::accumulate(totals_.begin(), totals_.end(), 0.0); }

  Index draw(Random& random) const {
    const auto [tile, rest] = find(totals_, random.uniform() * total());
    const Kernels& kernels = data_->kernels();
    const Index first = tile * kernels.tile_size;
    const auto count = std::min<Index>(kernels.tile_size, data_->points().rows() - first);
    const auto values = to_doubles(kernels, rows_.data<TileRow>()[tile], static_cast<int>(count));
    return first + find(values, rest).first;
  }

 private:
  // The entry that holds the running total `left`; under rounding, the last positive one.
  static std::pair<Index, double> find(const std::vector<double>& values, double left) {
    Index found = 0;
    for (Index i = 0; i < static_cast<Index>(values.size()); ++i) {
      if (!(values[i] > 0)) continue;
      found = i;
      if (left < values[i]) break;
      left -= values[i];
    }
    return {found, left};
  }

  const TiledData* data_;
  Buffer rows_;
  std::vector<double> totals_;
};

// Draws each seed by weight times min(gain * cost to the nearest seed, cap), and keeps the best of
// n_trials draws.
State draw_seeds(const TiledData& data, Index k, Index n_trials, double gain, double cap,
                 Random& random) {
  const Geometry& geometry = data.geometry();
  const Kernels& kernels = data.kernels();
  Scores weights(data), nearest(data);
  data.for_each_tile(1, data.n_blocks(0), [&](Index, const Tile& tile, Cursor& cursor) {
    kernels.fill(1, tile.count, cursor.cost_area[0]);
    weights.set(tile, cursor.cost_area[0], nullptr);
  });
  std::vector<Scores> trials;
  for (Index t = 0; t < n_trials; ++t) trials.emplace_back(data);

  State seeds;
  for (Index j = 0; j < k; ++j) {
    const Index n = j == 0 ? 1 : n_trials;
    const Scores& urn = j > 0 && nearest.total() > 0 ? nearest : weights;
    std::vector<Index> candidates(n);
    for (Index& row : candidates) row = urn.draw(random);
    const Prototypes prototypes = geometry.prepare(geometry.seeds(candidates));
    data.for_each_tile(n, data.n_blocks(n), [&](Index, Tile tile, Cursor& cursor) {
      tile.height = nullptr;  // It would let a point be drawn twice.
      TileRow* costs = cursor.costs(tile, prototypes, true);
      for (Index t = 0; t < n; ++t) {
        if (gain != 1) kernels.affine(costs[t], gain, 0, tile.count, costs[t]);
        if (cap < kInfinity) kernels.clamp(costs[t], 0, cap, tile.count, costs[t]);
        trials[t].set(tile, costs[t], j > 0 ? &nearest : nullptr);
      }
    });
    Index best = 0;
    for (Index t = 1; t < n; ++t) {
      if (trials[t].total() < trials[best].total()) best = t;
    }
    std::swap(nearest, trials[best]);
    seeds.resize(k, prototypes.state.cols());
    seeds.row(j) = prototypes.state.row(best);
  }
  return seeds;
}

Index costliest_point(const TiledData& data, const Prototypes& prototypes) {
  const Kernels& kernels = data.kernels();
  const Index k = prototypes.size(), n_blocks = data.n_blocks(k);
  std::vector<std::pair<double, Index>> worst(n_blocks, {-kInfinity, 0});
  data.for_each_tile(k, n_blocks, [&](Index block, Tile tile, Cursor& cursor) {
    tile.height = nullptr;
    TileRow* costs = cursor.costs(tile, prototypes, true);
    for (Index j = 1; j < k; ++j) kernels.minimum(costs[0], costs[j], tile.count, costs[0]);
    const auto nearest = to_doubles(kernels, costs[0], tile.count);
    const auto weights = to_doubles(kernels, *tile.weight, tile.count);
    for (int i = 0; i < tile.count; ++i) {
      if (weights[i] > 0 && nearest[i] > worst[block].first) {
        worst[block] = {nearest[i], tile.first + i};
      }
    }
  });
  return std::max_element(worst.begin(), worst.end())->second;
}

}  // namespace

State spread_seeds(const TiledData& data, Index k, double noise_cost, Random& random) {
  const auto n_trials = 2 + static_cast<Index>(std::log(k));
  return draw_seeds(data, k, n_trials, 1, noise_cost > 0 ? noise_cost : kInfinity, random);
}

State random_seeds(const TiledData& data, Index k, Random& random) {
  return draw_seeds(data, k, 1, 1 / data.geometry().least_cost(), 1, random);
}

State random_membership_seeds(const TiledData& data, Index k, Random& random) {
  const Kernels& kernels = data.kernels();
  // Some updates are a step from where the prototypes were.
  const Prototypes previous = data.geometry().prepare(random_seeds(data, k, random));
  const std::uint64_t seed = random.bits();
  const Sums sums =
      data.sums_with(previous, [&](const Tile& tile, Cursor& cursor, const RunningSums&) {
        Random stream(seed, tile.first);
        Matrix costs(tile.count, k);
        for (double& cost : costs.values) cost = 1 / (stream.uniform() + 1e-9);
        kernels.load(costs, 0, tile.count, nullptr, nullptr, cursor.cost_area.take(k));
        kernels.power_rule(cursor.cost_area.take(k), k, 2, tile.weight, tile.count,
                           cursor.cost_area.take(k));
        return cursor.cost_area.take(k);
      });
  return data.geometry().update(sums, previous.state);
}

State prototypes_of_partition(const TiledData& from, const State& state, const Rule& rule,
                              const TiledData& to) {
  const Kernels& kernels = to.kernels();
  const Index k = state.rows();
  const Prototypes parts = from.geometry().prepare(state);
  const Prototypes plain =
      to.geometry().prepare(to.geometry().from_centers(from.geometry().to_centers(state)));
  const Sums sums =
      to.sums_with(plain, [&](const Tile& tile, Cursor& cursor, const RunningSums& totals) {
        Cursor other(from, k);
        TileRow* g = other.costs(other.read(tile.first / kernels.tile_size), parts, true);
        to_weights(kernels, rule, g, k, *tile.weight, tile.count, nullptr);
        kernels.add_totals(g, k, tile.count, totals.shares);
        std::copy_n(g, k, cursor.cost_area.take(k));
        return cursor.cost_area.take(k);
      });
  return to.geometry().update(sums, plain.state);
}

State reseed(const TiledData& data, State state, const std::vector<Index>& lost) {
  const Geometry& geometry = data.geometry();
  Index kept = 0;
  while (kept < state.rows() && std::count(lost.begin(), lost.end(), kept)) ++kept;
  Random random(0);
  const State stand_in =
      kept < state.rows() ? State(state.row(kept)) : random_seeds(data, 1, random);
  for (const Index j : lost) state.row(j) = stand_in;
  for (const Index j : lost) {
    state.row(j) = geometry.seed(costliest_point(data, geometry.prepare(state)));
  }
  return state;
}

}  // namespace softroot::fuzzy
