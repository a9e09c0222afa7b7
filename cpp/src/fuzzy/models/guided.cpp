#include "fuzzy/models/guided.hpp"

#include <algorithm>

#include "fuzzy/models/ordering.hpp"
#include "fuzzy/pass/guidance.hpp"
#include "fuzzy/search/optimize.hpp"

namespace softroot::fuzzy {
namespace {

// A prototype that is not a mean takes a few updates to reach its points.
constexpr int kUpdatesToSettle = 10;

// What the guidance says of each cluster: its labelled points, or else its priors.
class Hints {
 public:
  Hints(const TiledData& data, Index k) : data_(data), kernels_(data.kernels()), k_(k) {
    labelled_weights = data.reduce(k, k, [&](const Tile& tile, Cursor&, double* sums) {
      const TileGuide guide(data, tile, k);
      if (guide.members) kernels_.add_moments(tile.weight, 1, guide.members, k, tile.count, sums);
    });
  }

  std::vector<double> labelled_weights;

  bool has_labels(Index j) const { return labelled_weights[j] > 0; }

  // Moves the clusters with labels, and if `by_priors` the others too, onto their hints.
  State moved(State state, bool by_priors) const {
    const Geometry& geometry = data_.geometry();
    const bool at_once = geometry.traits.mean_update || geometry.traits.has_covariances;
    for (int round = 0; round < (at_once ? 1 : kUpdatesToSettle); ++round) {
      const Sums sums = data_.sums_with(
          geometry.prepare(state),
          [&](const Tile& tile, Cursor& cursor, const RunningSums&) { return of(tile, cursor); });
      State next = geometry.update(sums, state);
      // A few points have no usable covariance.
      if (geometry.traits.has_covariances) next = geometry.from_centers(geometry.to_centers(next));
      for (Index j = 0; j < k_; ++j) {
        if (sums.masses()[j] > kLeastMass && (by_priors || has_labels(j)))
          state.row(j) = next.row(j);
      }
    }
    return state;
  }

  // The same prototypes, each in the place of the cluster whose hints it holds most of.
  State matched(const State& state, const Rule& rule) const {
    const Prototypes prototypes = data_.geometry().prepare(state);
    const auto add_tile = [&](const Tile& tile, Cursor& cursor, double* sums) {
      TileRow* u = cursor.costs(tile, prototypes, is_absolute(rule), cursor.spare_area);
      to_memberships(kernels_, rule, u, k_, tile.count);
      kernels_.add_moments(of(tile, cursor), k_, u, k_, tile.count, sums);
    };
    const std::vector<double> sums = data_.reduce(k_, k_ * k_, add_tile);
    RowMajor overlaps = RowMajor::Map(sums.data(), k_, k_);
    for (Index j = 0; j < k_; ++j) overlaps.row(j) /= std::max(overlaps.row(j).sum(), kLeastMass);
    const std::vector<Index> order = matching_order(to_matrix(-overlaps));
    State arranged = state;
    for (Index j = 0; j < k_; ++j) arranged.row(j) = state.row(order[j]);
    return arranged;
  }

  // The Brier score of the labelled points, were their labels not known.
  double error(const State& state, const Rule& rule) const {
    const Prototypes prototypes = data_.geometry().prepare(state);
    return data_.reduce(k_, 1, [&](const Tile& tile, Cursor& cursor, double* sum) {
      const TileGuide guide(data_, tile, k_);
      if (!guide.members) return;
      TileRow* u = cursor.costs(tile, prototypes, is_absolute(rule));
      guide.apply_priors(rule, u);
      to_memberships(kernels_, rule, u, k_, tile.count);
      for (Index j = 0; j < k_; ++j) {
        kernels_.affine(u[j], -1, 1, tile.count, u[j]);
        kernels_.multiply(u[j], u[j], tile.count, u[j]);
        kernels_.multiply(u[j], guide.members[j], tile.count, u[j]);
        kernels_.add_moments(u + j, 1, tile.weight, 1, tile.count, sum);
      }
    })[0];
  }

 private:
  // Times the points' weights, in the cost area.
  TileRow* of(const Tile& tile, Cursor& cursor) const {
    const TileGuide guide(data_, tile, k_);
    TileRow* hints = cursor.cost_area.take(k_);
    for (Index j = 0; j < k_; ++j) {
      if (const TileRow* rows = has_labels(j) ? guide.members : guide.priors) {
        kernels_.multiply(rows[j], *tile.weight, tile.count, hints[j]);
      } else {
        kernels_.fill(0, tile.count, hints[j]);
      }
    }
    return hints;
  }

  const TiledData& data_;
  const Kernels& kernels_;
  Index k_;
};

// Clusters of which nothing is known are sorted among themselves, as in any other fit.
void sort_free_clusters(const Geometry& geometry, const std::vector<Index>& free, State& state) {
  const State before = state;
  auto place = free.begin();
  for (const Index j : lexicographic_order(geometry.to_centers(before))) {
    if (std::binary_search(free.begin(), free.end(), j)) state.row(*place++) = before.row(j);
  }
}

}  // namespace

Descent fit_guided(const TiledData& data, const TiledData& reserve, const FuzzyOptions& options,
                   const Rule& rule, const std::function<State()>& search, FitReport& report) {
  const Index k = options.n_clusters;
  const Geometry& geometry = data.geometry();
  const bool given = !options.initial_centers.empty(), has_priors = bool(data.points().priors);
  data.cache();
  const Hints hints(data, k);
  std::vector<Index> anchored, free;
  for (Index j = 0; j < k; ++j) (hints.has_labels(j) ? anchored : free).push_back(j);

  std::vector<State> starts;
  if (given) {
    starts = {geometry.from_centers(as_eigen(options.initial_centers))};
  } else if (free.empty()) {
    const State anywhere = reserve.geometry().seed(sample_rows(reserve.points(), 1).at(0));
    starts = {hints.moved(anywhere.replicate(k, 1), false)};
  } else {
    const State found = search();
    starts = {hints.moved(hints.matched(found, rule), false)};
    if (has_priors) starts.push_back(hints.moved(starts[0], true));
  }

  // As mere starts, a few labels are forgotten. So they get as much pull as all the other points.
  // A covariance, though, would collapse onto so few heavy points.
  GuidedData guided(data, k);
  const bool boosted = !anchored.empty() && !geometry.traits.has_covariances;
  if (boosted) {
    const Sums first = guided.sums(geometry.prepare(starts[0]), rule);
    for (const Index j : anchored) {
      guided.boosts[j] = std::max(first.masses()[j] / hints.labelled_weights[j] - 1, 1.0);
    }
    report.labelled_pull = 0.5;
  }
  data.executor().begin_stage("iterations", options.max_iter);
  const auto descend_from = [&](const State& start) {
    return descend(guided, reserve, rule, starting_at(start), stopping_for(options));
  };
  Descent best = descend_from(starts[0]);
  if (starts.size() > 1) {
    Descent other = descend_from(starts[1]);
    if (other.objective() < best.objective()) best = std::move(other);
  }

  // Where classes are not clusters, the other points lead the centres astray, and the labelled ones
  // show it. A covariance cannot do without the others, though.
  if (boosted && options.tol > 0) {
    constexpr double kRounding = 1e-5;
    const State on_labels = hints.moved(best.state, false);
    if (hints.error(best.state, rule) > (1 + kRounding) * hints.error(on_labels, rule)) {
      for (const Index j : anchored) guided.boosts[j] = 1, guided.is_held[j] = true;
      best = descend_from(on_labels);
      report.labelled_pull = 1;
    }
  }
  if (!given && !has_priors) sort_free_clusters(geometry, free, best.state);
  const Sums last = guided.sums(geometry.prepare(best.state), rule);
  report.objective = geometry.to_objective(last.objective());
  if (!anchored.empty() && !boosted) {
    double labelled = 0, all = 0;
    for (const Index j : anchored) labelled += hints.labelled_weights[j], all += last.masses()[j];
    report.labelled_pull = std::min(labelled / all, 1.0);
  }
  return best;
}

}  // namespace softroot::fuzzy
