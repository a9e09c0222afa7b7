// Matrices: between the public, plain arrays and Eigen, and their algebra.
#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "softroot/points.hpp"

namespace softroot::fuzzy {

// The prototypes in the frame's coordinates, one row for each cluster. The geometry decides what
// the columns mean. If it is smooth, an affine combination of states must make sense.
using State = Eigen::MatrixXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline Eigen::Map<const RowMajor> as_eigen(const Matrix& matrix) {
  return {matrix.values.data(), matrix.rows, matrix.cols};
}

inline Eigen::Map<const Eigen::RowVectorXd> as_eigen(const std::vector<double>& values) {
  return {values.data(), static_cast<Index>(values.size())};
}

inline Matrix to_matrix(const RowMajor& values) {
  return {values.rows(), values.cols(), {values.data(), values.data() + values.size()}};
}

inline std::vector<double> to_vector(const Eigen::VectorXd& values) {
  return {values.begin(), values.end()};
}

// Eigen takes seconds to compile a product or a factorisation for each kind of operand, and only
// for the oldest processors. So the core uses these, which run on the kernels where they can.
State product(const RowMajor& a, const State& b);

// L with L L' = matrix, from its lower half; or nothing, if it is not positive definite.
std::optional<RowMajor> cholesky(const State& matrix);
State inverse_of_lower(const RowMajor& lower);
// Zero if the matrix is not positive definite.
State inverse_of_positive(const State& matrix);

struct Eigensystem {
  Eigen::VectorXd values;  // Rising.
  State vectors;           // As columns.
};
Eigensystem eigensystem(const State& symmetric);

}  // namespace softroot::fuzzy
