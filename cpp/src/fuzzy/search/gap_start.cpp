#include "fuzzy/search/gap_start.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fuzzy/search/fuzzifier.hpp"
#include "runtime/dtypes.hpp"

namespace softroot::fuzzy {
namespace {

struct Edge {
  double length;  // Squared.
  Index a, b;
};

// Prim's algorithm over the points of positive weight; shortest edge first.
std::vector<Edge> spanning_tree(const MatrixView& kernel, const std::vector<double>& weights,
                                Executor& executor) {
  std::vector<Edge> outside, tree;
  std::vector<double> diagonal(kernel.rows);
  for (Index i = 0; i < kernel.rows; ++i) {
    diagonal[i] = cell(kernel, i, i);
    if (weights[i] > 0) outside.push_back({HUGE_VAL, i, i});
  }
  for (std::size_t nearest = 0; !outside.empty();) {
    executor.checkpoint();
    const Edge joined = outside[nearest];
    if (joined.a != joined.b) tree.push_back(joined);
    outside.erase(outside.begin() + nearest);
    nearest = 0;
    visit(rows_of(kernel, joined.a, 1), [&](auto* row) {
      for (std::size_t i = 0; i < outside.size(); ++i) {
        Edge& edge = outside[i];
        const double length =
            diagonal[joined.a] + diagonal[edge.a] - 2.0 * row[edge.a * kernel.col_stride];
        if (length < edge.length) edge = {length, edge.a, joined.a};
        if (edge.length < outside[nearest].length) nearest = i;
      }
    });
  }
  std::stable_sort(tree.begin(), tree.end(), [](auto& x, auto& y) { return x.length < y.length; });
  return tree;
}

class Forest {
 public:
  explicit Forest(std::vector<double> weights)
      : weights_(std::move(weights)), parents_(weights_.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  Index root(Index i) {
    while (parents_[i] != i) i = parents_[i] = parents_[parents_[i]];
    return i;
  }

  // Returns the weight of the lighter side.
  double join(const Edge& edge) {
    const Index a = root(edge.a), b = root(edge.b);
    const double lighter = std::min(weights_[a], weights_[b]);
    weights_[b] += weights_[a];
    parents_[a] = b;
    return lighter;
  }

 private:
  std::vector<double> weights_;
  std::vector<Index> parents_;
};

// Each point's weight in its own group's row, and 0 in the others.
const TileRow* indicators(const TiledData& data, const std::vector<Index>& members, Index k,
                          const Tile& tile, TileRow* out) {
  Matrix ones(tile.count, k);
  for (Index i = 0; i < tile.count; ++i) ones(i, members[tile.first + i]) = 1;
  data.kernels().load(ones, 0, tile.count, nullptr, nullptr, out);
  for (Index j = 0; j < k; ++j) data.kernels().multiply(out[j], *tile.weight, tile.count, out[j]);
  return out;
}

}  // namespace

std::vector<Index> separated_groups(const MatrixView& kernel, const MatrixView& weight_view,
                                    Index k, Executor& executor) {
  std::vector<double> weights(kernel.rows, 1);
  for (Index i = 0; weight_view && i < kernel.rows; ++i) weights[i] = cell(weight_view, i);
  const std::vector<Edge> tree = spanning_tree(kernel, weights, executor);
  const double sizeable = std::accumulate(weights.begin(), weights.end(), 0.0) / (10.0 * k);
  std::vector<std::size_t> gaps;  // Edges that join two sizeable parts.
  Forest whole(weights);
  for (std::size_t e = 0; e < tree.size(); ++e) {
    if (whole.join(tree[e]) >= sizeable) gaps.push_back(e);
  }
  if (k < 2 || static_cast<Index>(gaps.size()) < k - 1) return {};
  const auto cuts = gaps.end() - (k - 1);
  const double inner =
      std::max(tree[tree.size() / 2].length, cuts == gaps.begin() ? 0 : tree[cuts[-1]].length);
  if (!(tree[*cuts].length > 1.6 * inner)) return {};

  Forest parts(weights);
  for (std::size_t e = 0; e < tree.size(); ++e) {
    if (!std::binary_search(cuts, gaps.end(), e)) parts.join(tree[e]);
  }
  std::vector<Index> members(kernel.rows), roots;
  for (Index i = 0; i < kernel.rows; ++i) {
    if (weights[i] == 0) continue;
    members[i] = std::find(roots.begin(), roots.end(), parts.root(i)) - roots.begin();
    if (members[i] == static_cast<Index>(roots.size())) roots.push_back(parts.root(i));
  }
  return members;
}

std::optional<State> keep_groups(const Groups& groups, const GeometryContext& context,
                                 GeometryFactory make, Index k, Rule& rule, bool adaptive) {
  const std::vector<Index>& members = groups.members;
  if (members.empty()) return {};
  TiledData data(context, make);
  data.cache();
  const Geometry& geometry = data.geometry();
  const Kernels& kernels = data.kernels();
  const Prototypes any = geometry.prepare(geometry.seed(0).replicate(k, 1));
  const Sums planted =
      data.sums_with(any, [&](const Tile& tile, Cursor& cursor, const RunningSums&) {
        return indicators(data, members, k, tile, cursor.cost_area.take(k));
      });
  const State start = geometry.update(planted, any.state);

  State settled;
  const auto keeps = [&](const Rule& trial) {
    // Unaccelerated, so that it follows the slope and cannot settle on a saddle.
    const Descent descent = descend(data, data, trial, starting_at(start), {40, 1e-4, false});
    const Prototypes found = geometry.prepare(descent.state);
    const auto agreement = data.reduce(k, k, [&](const Tile& tile, Cursor& cursor, double* sums) {
      TileRow* shares = cursor.costs(tile, found, false);
      to_memberships(kernels, power_rule(1), shares, k, tile.count);
      const TileRow* own = indicators(data, members, k, tile, cursor.spare_area.take(k));
      for (Index j = 0; j < k; ++j)
        kernels.add_moments(shares + j, 1, own + j, 1, tile.count, sums + j);
    });
    const bool kept =
        (as_eigen(agreement).transpose().array() >= 0.99 * planted.masses().array()).all();
    settled = descent.state;
    return kept && (descent.converged || !adaptive);
  };
  Rule trial = rule;
  if (!keeps(trial) && !(adaptive && sharpen_until(trial, 4, keeps))) return {};
  rule = trial;
  return settled;
}

}  // namespace softroot::fuzzy
