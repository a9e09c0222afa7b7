#include "fuzzy/solve/driver.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "fuzzy/solve/anderson.hpp"
#include "fuzzy/solve/seeding.hpp"

namespace softroot::fuzzy {
namespace {

// Near m = 1 the rule magnifies rounding errors, and no tolerance below them can be met.
double reachable_tolerance(double tol, const Rule& rule, const Kernels& kernels) {
  const double gain = rule.rule == RuleKind::power && rule.m > 1 ? 1 + 1 / (rule.m - 1) : 2;
  return std::max(tol, std::min(4 * kernels.epsilon * gain, 1e-3));
}

bool moved_only_by_rounding(const State& before, const State& after, const Kernels& kernels) {
  return ((after - before).rowwise().squaredNorm().array() <=
          kernels.epsilon * kernels.epsilon * after.rowwise().squaredNorm().array())
      .all();
}

std::vector<Index> empty_clusters(const Sums& sums) {
  std::vector<Index> empty;
  for (Index j = 0; j < sums.k; ++j) {
    if (!(sums.masses()[j] > kLeastMass)) empty.push_back(j);
  }
  return empty;
}

// Equal prototypes stay equal for ever, so all but the first would end with no point of their own.
std::vector<Index> repeated_clusters(const State& state) {
  std::vector<Index> repeated;
  for (Index j = 1; j < state.rows(); ++j) {
    Index earlier = 0;
    while (earlier < j && state.row(earlier) != state.row(j)) ++earlier;
    if (earlier < j) repeated.push_back(j);
  }
  return repeated;
}

}  // namespace

Descent descend(const PassSource& rows, const TiledData& reserve, const Rule& rule, Descent run,
                const Stopping& stopping) {
  const Geometry& geometry = rows.geometry();
  const Kernels& kernels = geometry.kernels;
  const bool hard = rule.rule == RuleKind::power && rule.m == 1;
  const bool accelerate = stopping.accelerate && geometry.smooth && geometry.descends && !hard &&
                          rule.rule != RuleKind::gath_geva;
  const double tol = reachable_tolerance(stopping.tol, rule, kernels);
  Anderson anderson;
  Index witness = 0;
  bool may_separate = !has_typicalities(rule);

  Prototypes plain = geometry.prepare(std::move(run.state));
  std::optional<Prototypes> mixed;
  run.converged = false;
  while (run.n_iter < stopping.max_iter && !run.converged) {
    const Prototypes& current = mixed ? *mixed : plain;
    const Sums sums = rows.sums(current, rule);
    ++run.n_iter;
    reserve.executor().advance();
    std::vector<Index> lost = empty_clusters(sums);
    if (mixed) {
      const double allowed = run.history.back() + kernels.epsilon * std::abs(run.history.back());
      if (!(sums.objective() <= allowed) || !lost.empty()) {
        mixed.reset();
        anderson.forget();
        continue;
      }
    }
    run.history.push_back(sums.objective());

    Prototypes next = geometry.prepare(
        lost.empty() ? geometry.update(sums, current.state)
                     : reseed(reserve, geometry.update(sums, current.state), lost));
    if (stopping.tol > 0) {
      run.converged = rows.change(current, next, rule, tol, witness) < tol ||
                      moved_only_by_rounding(current.state, next.state, kernels);
    }
    if (run.converged && may_separate && !(lost = repeated_clusters(next.state)).empty()) {
      next = geometry.prepare(reseed(reserve, next.state, lost));
      run.converged = may_separate = false;
    }

    std::optional<State> guess;
    if (!lost.empty()) {
      anderson.forget();
    } else if (accelerate && !run.converged) {
      guess = anderson.mix(current.state, next.state);
    }
    mixed.reset();
    if (guess && geometry.feasible(*guess)) mixed = geometry.prepare(std::move(*guess));
    plain = std::move(next);
  }
  run.state = std::move(plain.state);
  return run;
}

}  // namespace softroot::fuzzy
