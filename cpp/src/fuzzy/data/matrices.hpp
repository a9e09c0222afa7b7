// Between the public, plain arrays and Eigen.
#pragma once

#include <Eigen/Core>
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

// Eigen's product takes seconds to compile for each kind of operand, so there is only this one.
State product(const State& a, const State& b);

}  // namespace softroot::fuzzy
