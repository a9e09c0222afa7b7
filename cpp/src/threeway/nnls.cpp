#include "threeway/nnls.hpp"

#include <algorithm>
#include <cmath>

namespace softroot::threeway {

NonNegativeSolver::NonNegativeSolver(Index size)
    : gram(size * size),
      rhs(size),
      size_(size),
      factor_(size * size),
      inverse_pivots_(size),
      work_(size),
      target_(size) {}

// Cholesky by rows. A zero inverse pivot leaves a dependent column out.
void NonNegativeSolver::solve_free_columns() {
  const auto count = static_cast<Index>(free_.size());
  for (Index a = 0; a < count; ++a) {
    const double* column = &gram[free_[a] * size_];
    double* row = &factor_[a * size_];
    double pivot = column[free_[a]], value = rhs[free_[a]];
    for (Index b = 0; b < a; ++b) {
      double entry = column[free_[b]];
      for (Index c = 0; c < b; ++c) entry -= row[c] * factor_[b * size_ + c];
      row[b] = entry * inverse_pivots_[b];
      pivot -= row[b] * row[b];
      value -= row[b] * work_[b];
    }
    // The entries count pairs, so 1e-9 is as good as none.
    const bool independent = pivot > 1e-9 + 1e-12 * column[free_[a]];
    inverse_pivots_[a] = independent ? 1 / std::sqrt(pivot) : 0;
    work_[a] = value * inverse_pivots_[a];
  }
  for (Index a = count - 1; a >= 0; --a) {
    target_[a] = work_[a] * inverse_pivots_[a];
    for (Index b = 0; b < a; ++b) work_[b] -= factor_[a * size_ + b] * target_[a];
  }
}

// Goes as far as stays non-negative, and says whether that was all the way.
bool NonNegativeSolver::step_towards_target(double* x) {
  const auto count = static_cast<Index>(free_.size());
  double step = 1;
  Index blocked = -1;
  for (Index a = 0; a < count; ++a) {
    const double now = x[free_[a]];
    if (target_[a] < 0 && now / (now - target_[a]) < step) {
      step = now / (now - target_[a]);
      blocked = a;
    }
  }
  for (Index a = 0; a < count; ++a) {
    double& value = x[free_[a]];
    value = a == blocked ? 0 : std::max(0.0, value + step * (target_[a] - value));
  }
  free_.erase(std::remove_if(free_.begin(), free_.end(), [&](Index k) { return x[k] == 0; }),
              free_.end());
  return blocked < 0;
}

void NonNegativeSolver::solve(double* x, double tolerance) {
  free_.clear();
  for (Index k = 0; k < size_; ++k) {
    if (x[k] > 0) free_.push_back(k);
  }
  for (Index round = 0; round < 4 * size_ + 4; ++round) {
    do {
      solve_free_columns();
    } while (!step_towards_target(x));

    Index steepest = -1;
    double largest = tolerance;
    for (Index k = 0; k < size_; ++k) {
      if (x[k] > 0) continue;
      double slope = rhs[k];
      for (const Index l : free_) slope -= gram[k * size_ + l] * x[l];
      if (slope > largest) {
        largest = slope;
        steepest = k;
      }
    }
    if (steepest < 0) return;
    free_.push_back(steepest);
  }
}

}  // namespace softroot::threeway
