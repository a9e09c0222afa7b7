#pragma once

#include <optional>

#include "fuzzy/pass/geometry.hpp"

namespace softroot::fuzzy {

// Anderson mixing: the combination of recent iterates whose residuals most nearly cancel.
class Anderson {
 public:
  // Records that one iteration took `from` to `to`, and extrapolates if it has any history.
  std::optional<State> mix(const State& from, const State& to);
  void forget() { n_recorded_ = 0; }

 private:
  static constexpr int kMemory = 6;

  Index n_recorded_ = 0;
  Eigen::VectorXd last_residual_, last_result_;
  Eigen::MatrixXd residual_steps_, result_steps_;  // Rings of columns.
  Eigen::Matrix<double, kMemory, kMemory> gram_;
};

}  // namespace softroot::fuzzy
