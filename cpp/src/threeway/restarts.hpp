// The one loop over independent runs, for both three-way models.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "runtime/executor.hpp"
#include "runtime/random.hpp"
#include "threeway/similarities.hpp"

namespace softroot::threeway {

// How the alternating least squares at the end of a run went. Objectives are squared errors in
// standard units, plus penalties.
struct Descent {
  std::vector<double> objectives;
  bool converged = false;

  double objective() const { return objectives.back(); }
};

// Runs come in waves of a fixed size, so that the thread count cannot change when they stop.
struct RunPlan {
  Index wave = 1;
  Index most = 1;
  std::optional<Index> enough_agreeing;  // Stop early once this many runs share the best fit.
  // An extra first wave of brief runs. It ends the search only if they all agree.
  bool scouts = false;

  Index total() const { return most + (scouts ? wave : 0); }
  bool is_met(const ThreeWayReport& report) const {
    if (scouts && report.n_runs == wave) return report.n_best_runs == wave;
    return report.n_runs >= total() || report.n_best_runs >= enough_agreeing.value_or(total());
  }
};

// `run(random, number)` returns a Solution, which has a `descent`. `exchange(solutions)` may then
// improve a wave's solutions, and the best earlier one, from each other.
template <class Solution, class Run, class Exchange>
Solution best_of_runs(const Similarities& data, const RunPlan& plan, std::uint64_t seed,
                      Executor& executor, ThreeWayReport& report, const Run& run,
                      const Exchange& exchange) {
  executor.begin_stage("searching", plan.total());
  std::vector<Solution> pool;  // The best so far, if any, and then the wave.
  while (!plan.is_met(report)) {
    const auto kept = static_cast<Index>(pool.size());
    const Index count = std::min(plan.wave, plan.total() - report.n_runs);
    pool.resize(kept + count);
    executor.for_each(count, [&](Index task, int) {
      Random random(seed, report.n_runs + task);
      pool[kept + task] = run(random, report.n_runs + task);
      executor.advance();
    });
    report.n_runs += count;
    exchange(pool);

    const double rounding = 100 * data.tolerance;
    for (Index r = kept; r < kept + count; ++r) {
      const double excess = pool[r].descent.objective() - pool[0].descent.objective();
      if (excess < -rounding) {
        std::swap(pool[0], pool[r]);
        report.n_best_runs = 0;
      }
      if (excess <= rounding) ++report.n_best_runs;
    }
    pool.resize(1);
  }

  const Descent& descent = pool[0].descent;
  for (const double objective : descent.objectives) {
    report.objective_history.push_back(std::max(objective, 0.0) / data.squares);
  }
  report.n_iter = static_cast<Index>(descent.objectives.size()) - 1;
  report.converged = descent.converged;
  return std::move(pool[0]);
}

}  // namespace softroot::threeway
