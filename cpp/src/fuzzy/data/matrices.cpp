#include "fuzzy/data/matrices.hpp"

#include <Eigen/Eigenvalues>
#include <cmath>

#include "kernels/kernels.hpp"

namespace softroot::fuzzy {

State product(const RowMajor& a, const State& b) {
  State result = State::Zero(a.rows(), b.cols());
  kernels_for(Dtype::f64)
      .add_dots(b.data(), b.rows(), b.cols(), a.data(), a.cols(), a.rows(), a.cols(),
                result.data());
  return result;
}

std::optional<RowMajor> cholesky(const State& matrix) {
  const Kernels& kernels = kernels_for(Dtype::f64);
  const Index n = matrix.rows();
  RowMajor lower = RowMajor::Zero(n, n);
  std::vector<double> known(n);
  for (Index j = 0; j < n; ++j) {
    std::fill(known.begin() + j, known.end(), 0);
    kernels.add_dots(&lower(j, 0), n, n - j, &lower(j, 0), 0, 1, j, &known[j]);
    const double pivot = std::sqrt(matrix(j, j) - known[j]);
    if (!(pivot > 0)) return {};
    for (Index i = j; i < n; ++i) lower(i, j) = (matrix(i, j) - known[i]) / pivot;
  }
  return lower;
}

State inverse_of_lower(const RowMajor& lower) {
  const Index n = lower.rows();
  State inverse = State::Zero(n, n);
  for (Index j = 0; j < n; ++j) {
    for (Index i = j; i < n; ++i) {
      const double known = Eigen::VectorXd::Map(&lower(i, j), i - j)
                               .dot(Eigen::VectorXd::Map(&inverse(j, j), i - j));
      inverse(i, j) = ((i == j) - known) / lower(i, i);
    }
  }
  return inverse;
}

State inverse_of_positive(const State& matrix) {
  const auto lower = cholesky(matrix);
  if (!lower) return State::Zero(matrix.rows(), matrix.cols());
  const State inverse = inverse_of_lower(*lower);
  return product(inverse.transpose(), inverse);
}

Eigensystem eigensystem(const State& symmetric) {
  const Eigen::SelfAdjointEigenSolver<State> solver(symmetric);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

}  // namespace softroot::fuzzy
