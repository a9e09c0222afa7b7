// The one iteration loop, for every geometry, rule and source of rows.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "fuzzy/pass/tiled_data.hpp"
#include "fuzzy/solve/quasi_newton.hpp"

namespace softroot::fuzzy {

struct Stopping {
  int max_iter;
  double
      tol;  // On the change of a membership. It and the next three stop nothing at their defaults.
  bool accelerate;
  double least_gain = 0;  // Of an iteration, as a share of Descent::scale.
  double least_step = 0;  // The length of an iteration's move.
  // Give up, unconverged, once the iterations gain too little to get below this objective.
  double to_beat = HUGE_VAL;
};

struct Descent {
  State state;
  std::vector<double> history;  // The objective before each accepted iteration.
  int n_iter = 0;
  bool converged = false;
  double scale = 0;  // What a change of the objective is large or small against.

  double objective() const { return history.back(); }
};

// Where one plain iteration takes `from`, given the sums there.
State iterated(const Geometry& geometry, const Rule& rule, const Sums& sums, const State& from);

// Continues `run` until it converges or has made max_iter passes in all. A cluster that loses all
// its weight starts again from the costliest point of `reserve`, data of the same geometry. A
// corrected or extrapolated state is dropped if it raises the objective.
Descent descend(const PassSource& rows, const TiledData& reserve, const Rule& rule, Descent run,
                const Stopping& stopping, const Corrector& corrector = {});

inline Descent starting_at(State state) { return {std::move(state), {}}; }

}  // namespace softroot::fuzzy
