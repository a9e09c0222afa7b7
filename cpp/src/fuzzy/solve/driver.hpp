// The one iteration loop, for every geometry, rule and source of rows.
#pragma once

#include <vector>

#include "fuzzy/pass/tiled_data.hpp"

namespace softroot::fuzzy {

struct Stopping {
  int max_iter;
  double tol;
  bool accelerate;
};

struct Descent {
  State state;
  std::vector<double> history;  // The objective before each accepted iteration.
  int n_iter = 0;
  bool converged = false;
};

// Continues `run` until it converges or has made max_iter passes in all. A cluster that loses all
// its weight starts again from the costliest point of `reserve`, a table of the same geometry.
Descent descend(const PassSource& rows, const TiledData& reserve, const Rule& rule, Descent run,
                const Stopping& stopping);

inline Descent starting_at(State state) { return {std::move(state), {}, 0, false}; }

}  // namespace softroot::fuzzy
