#include "fuzzy/seeding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace softroot::fuzzy {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A non-negative number for every point, kept as tiles, to draw points by.
class Scores {
 public:
  explicit Scores(const Table& table)
      : table_(&table), rows_(table.n_tiles() * sizeof(Row)), totals_(table.n_tiles()) {}

  // Sets a tile's scores to `values` times the points' weights, but no higher than `ceiling`.
  void set(const Tile& tile, const Row& values, const Scores* ceiling) {
    const Kernels& kernels = table_->kernels();
    const Index t = tile.first / kernels.tile_size;
    Row& row = rows_.data<Row>()[t];
    kernels.multiply(values, *tile.weight, tile.count, row);
    if (ceiling) kernels.minimum(row, ceiling->rows_.data<Row>()[t], tile.count, row);
    totals_[t] = 0;
    kernels.add_totals(&row, 1, tile.count, &totals_[t]);
  }

  double total() const { return std::accumulate(totals_.begin(), totals_.end(), 0.0); }

  Index draw(Random& random) const {
    const auto [tile, rest] = find(totals_, random.uniform() * total());
    const Kernels& kernels = table_->kernels();
    const Index first = tile * kernels.tile_size;
    const auto count = std::min<Index>(kernels.tile_size, table_->points().rows() - first);
    const auto values = to_doubles(kernels, rows_.data<Row>()[tile], static_cast<int>(count));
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

  const Table* table_;
  Buffer rows_;
  std::vector<double> totals_;
};

// Draws each seed by weight times min(gain * cost to the nearest seed, cap), and keeps the best of
// n_trials draws.
State draw_seeds(const Table& table, Index k, Index n_trials, double gain, double cap,
                 Random& random) {
  const Geometry& geometry = table.geometry();
  const Kernels& kernels = table.kernels();
  Scores weights(table), nearest(table);
  table.for_each_tile(1, table.n_blocks(0), [&](Index, const Tile& tile, Cursor& cursor) {
    kernels.fill(1, tile.count, *cursor.area(0));
    weights.set(tile, *cursor.area(0), nullptr);
  });
  std::vector<Scores> trials;
  for (Index t = 0; t < n_trials; ++t) trials.emplace_back(table);

  State seeds;
  for (Index j = 0; j < k; ++j) {
    const Index n = j == 0 ? 1 : n_trials;
    const Scores& urn = j > 0 && nearest.total() > 0 ? nearest : weights;
    State candidates;
    for (Index t = 0; t < n; ++t) {
      const State candidate = geometry.seed(urn.draw(random));
      candidates.resize(n, candidate.cols());
      candidates.row(t) = candidate;
    }
    const Prototypes prototypes = geometry.prepare(std::move(candidates));
    table.for_each_tile(n, table.n_blocks(n), [&](Index, Tile tile, Cursor& cursor) {
      tile.height = nullptr;  // It would let a point be drawn twice.
      Row* costs = cursor.costs(tile, prototypes, true);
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

Index costliest_point(const Table& table, const Prototypes& prototypes) {
  const Kernels& kernels = table.kernels();
  const Index k = prototypes.size(), n_blocks = table.n_blocks(k);
  std::vector<std::pair<double, Index>> worst(n_blocks, {-kInfinity, 0});
  table.for_each_tile(k, n_blocks, [&](Index block, Tile tile, Cursor& cursor) {
    tile.height = nullptr;
    Row* costs = cursor.costs(tile, prototypes, true);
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

State spread_seeds(const Table& table, Index k, double noise_cost, Random& random) {
  const auto n_trials = 2 + static_cast<Index>(std::log(k));
  return draw_seeds(table, k, n_trials, 1, noise_cost > 0 ? noise_cost : kInfinity, random);
}

State random_seeds(const Table& table, Index k, Random& random) {
  return draw_seeds(table, k, 1, 1 / table.geometry().least_cost(), 1, random);
}

State random_membership_seeds(const Table& table, Index k, Random& random) {
  const Kernels& kernels = table.kernels();
  // Some updates are a step from where the prototypes were.
  const Prototypes previous = table.geometry().prepare(random_seeds(table, k, random));
  const std::uint64_t seed = random.bits();
  const Sums sums = table.sums_with(previous, [&](const Tile& tile, Cursor& cursor, double*) {
    Random stream(seed, tile.first);
    Matrix costs(tile.count, k);
    for (double& cost : costs.values) cost = 1 / (stream.uniform() + 1e-9);
    kernels.load(costs, 0, tile.count, nullptr, nullptr, cursor.area(0));
    kernels.power_rule(cursor.area(0), k, 2, tile.weight, tile.count, cursor.area(0));
    return cursor.area(0);
  });
  return table.geometry().update(sums, previous.state);
}

State transplant(const Table& from, const State& state, const Rule& rule, const Table& to) {
  const Kernels& kernels = to.kernels();
  const Index k = state.rows();
  const Prototypes seedlings = from.geometry().prepare(state);
  const Prototypes plain =
      to.geometry().prepare(to.geometry().from_centers(from.geometry().to_centers(state)));
  const Sums sums = to.sums_with(plain, [&](const Tile& tile, Cursor& cursor, double* totals) {
    Cursor other(from, k);
    Row* g = other.costs(other.read(tile.first / kernels.tile_size), seedlings, true);
    to_weights(kernels, rule, g, k, *tile.weight, tile.count, nullptr);
    kernels.add_totals(g, k, tile.count, totals + 1 + k);
    std::copy_n(g, k, cursor.area(0));
    return cursor.area(0);
  });
  return to.geometry().steadied(to.geometry().update(sums, plain.state));
}

Index least_useful_cluster(const Table& table, const State& state) {
  const Kernels& kernels = table.kernels();
  const Prototypes prototypes = table.geometry().prepare(state);
  const Index k = state.rows();
  const auto losses = table.reduce(k, k, [&](const Tile& tile, Cursor& cursor, double* sums) {
    Row* costs = cursor.costs(tile, prototypes, true);
    Row &nearest = cursor.area(1)[0], &second = cursor.area(1)[1], &larger = cursor.area(1)[2];
    nearest = costs[0];
    kernels.fill(kInfinity, tile.count, second);
    for (Index j = 1; j < k; ++j) {
      kernels.maximum(nearest, costs[j], tile.count, larger);
      kernels.minimum(second, larger, tile.count, second);
      kernels.minimum(nearest, costs[j], tile.count, nearest);
    }
    kernels.add_scaled(second, -1, nearest, tile.count, second);
    kernels.hard_rule(costs, k, 1, tile.weight, tile.count, costs);
    kernels.add_moments(&second, 1, costs, k, tile.count, sums);
  });
  return std::min_element(losses.begin(), losses.end()) - losses.begin();
}

State reseed(const Table& table, State state, const std::vector<Index>& lost) {
  const Geometry& geometry = table.geometry();
  Index kept = 0;
  while (kept < state.rows() && std::count(lost.begin(), lost.end(), kept)) ++kept;
  Random random(0);
  const State stand_in =
      kept < state.rows() ? State(state.row(kept)) : random_seeds(table, 1, random);
  for (const Index j : lost) state.row(j) = stand_in;
  for (const Index j : lost) {
    state.row(j) = geometry.seed(costliest_point(table, geometry.prepare(state)));
  }
  return state;
}

}  // namespace softroot::fuzzy
