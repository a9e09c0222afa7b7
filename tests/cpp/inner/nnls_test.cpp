// Non-negative least squares, checked by the conditions that define its optimum.
#include "threeway/nnls.hpp"

#include <Eigen/Core>
#include <random>

#include "testing.hpp"

using namespace softroot;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

constexpr double kTolerance = 1e-10;

VectorXd solve(const MatrixXd& design, const VectorXd& target, VectorXd x) {
  threeway::NonNegativeSolver solver(x.size());
  MatrixXd::Map(solver.gram.data(), x.size(), x.size()) = design.transpose() * design;
  VectorXd::Map(solver.rhs.data(), x.size()) = design.transpose() * target;
  solver.solve(x.data(), kTolerance);
  return x;
}

TEST(a_negative_coefficient_becomes_zero_and_the_other_is_refitted) {
  const MatrixXd design{{1, 1}, {1, 0}};
  const VectorXd x = solve(design, Eigen::Vector2d(1, 3), VectorXd::Zero(2));
  CHECK_NEAR(x[0], 2, kTolerance);
  CHECK(x[1] == 0);
}

// Designs are of 0 and 1, as in the models. Those with few rows have dependent columns.
TEST(no_feasible_direction_lowers_the_loss) {
  std::mt19937 engine(0);
  const auto draw = [&](Index rows, Index cols, unsigned n_values) {
    MatrixXd values(rows, cols);
    for (double& value : values.reshaped()) value = static_cast<double>(engine() % n_values);
    return values;
  };
  for (int trial = 0; trial < 600; ++trial) {
    const Context context("trial ", trial);
    const Index size = 1 + trial % 8, n_rows = 3 + trial % 25;
    MatrixXd design = draw(n_rows, size, 2);
    if (trial % 5 == 0) design.col(0) = design.col(size - 1);
    if (trial % 7 == 0) design.col(size / 2).setZero();
    const VectorXd target = draw(n_rows, 1, 100).array() / 10 - 2;
    for (const VectorXd& start : {VectorXd::Zero(size).eval(), VectorXd(draw(size, 1, 3))}) {
      const VectorXd x = solve(design, target, start);
      const VectorXd slope = design.transpose() * (target - design * x);
      CHECK(x.minCoeff() >= 0);
      CHECK(slope.maxCoeff() < 1e-7);
      CHECK_NEAR(slope.cwiseProduct(x).norm(), 0, 1e-7);
    }
  }
}

}  // namespace
