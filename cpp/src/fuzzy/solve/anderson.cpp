#include "fuzzy/solve/anderson.hpp"

#include <algorithm>

namespace softroot::fuzzy {

std::optional<State> Anderson::mix(const State& from, const State& to) {
  const auto result = Eigen::VectorXd::Map(to.data(), to.size());
  Eigen::VectorXd residual = result - Eigen::VectorXd::Map(from.data(), from.size());
  const Index n = std::min<Index>(n_recorded_, kMemory);
  std::optional<State> mixed;
  if (n > 0) {
    residual_steps_.resize(to.size(), kMemory);
    result_steps_.resize(to.size(), kMemory);
    const Index slot = (n_recorded_ - 1) % kMemory;
    residual_steps_.col(slot) = residual - last_residual_;
    result_steps_.col(slot) = result - last_result_;

    Eigen::VectorXd weights(n);
    for (Index i = 0; i < n; ++i) {
      gram_(i, slot) = gram_(slot, i) = residual_steps_.col(i).dot(residual_steps_.col(slot));
      weights[i] = residual_steps_.col(i).dot(residual);
    }
    State normal = gram_.topLeftCorner(n, n);
    normal.diagonal() *= 1 + 1e-9;  // Steps become parallel as the iteration settles.
    const auto factor = cholesky(normal);
    if (factor) {
      const State inverse = inverse_of_lower(*factor);
      weights = product(inverse.transpose(), product(inverse, weights));
    }
    if (factor && weights.allFinite()) {
      mixed = to;
      for (Index i = 0; i < n; ++i) {
        Eigen::VectorXd::Map(mixed->data(), to.size()) -= weights[i] * result_steps_.col(i);
      }
      // A guess behind the iteration is the saddle that it is slowly leaving. Go the other way.
      if ((*mixed - from).cwiseProduct(to - from).sum() < 0) mixed = 2 * to - *mixed;
    }
  }
  last_residual_ = std::move(residual);
  last_result_ = result;
  ++n_recorded_;
  return mixed;
}

}  // namespace softroot::fuzzy
