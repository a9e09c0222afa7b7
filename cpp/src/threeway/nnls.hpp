#pragma once

#include <vector>

#include "softroot/common.hpp"

namespace softroot::threeway {

// Exact non-negative least squares from the normal equations, by an active-set method. The search
// solves millions of these tiny systems, so the workspace is kept and each solve starts warm.
class NonNegativeSolver {
 public:
  explicit NonNegativeSolver(Index size);

  // Minimises x'Gx - 2 rhs'x over x >= 0, starting from the non-negative x passed in. A column
  // that others explain gets 0, as does one whose slope is within `tolerance` of 0.
  void solve(double* x, double tolerance);

  std::vector<double> gram;  // size x size, symmetric.
  std::vector<double> rhs;

 private:
  void solve_free_columns();
  bool step_towards_target(double* x);

  Index size_;
  std::vector<Index> free_;
  std::vector<double> factor_, inverse_pivots_, work_, target_;
};

}  // namespace softroot::threeway
