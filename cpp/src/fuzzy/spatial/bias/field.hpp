// A smooth field over a box: for each channel, a sum of products of Legendre polynomials.
#pragma once

#include <Eigen/Core>
#include <array>
#include <vector>

#include "softroot/common.hpp"

namespace softroot::fuzzy::spatial {

// Plane, line and column. Grids of fewer axes have a length of 1 along the first ones.
using Place = std::array<Index, 3>;

struct Box {
  Place first{};
  Place end{};

  Index length(int axis) const { return end[axis] - first[axis]; }
};

class Field {
 public:
  static constexpr int kHighestDegree = 8;
  // A polynomial can dive where no pixel holds it up, and the image is divided by it.
  static constexpr double kLeast = 0.05;

  // Starts at 1 everywhere.
  Field(const Box& box, int degree, Index n_channels);

  Index n_terms() const { return static_cast<Index>(terms_.size()); }
  int degree_of(Index t) const { return terms_[t][0] + terms_[t][1] + terms_[t][2]; }
  double term(Index t, const Place& place) const;
  // The values at `count` places along a line, which must lie in the box.
  void along(const Place& start, Index count, Index channel, double* out) const;

  Eigen::MatrixXd coefficients;  // Terms x channels. The terms rise in degree from the constant.
  std::vector<double> gains;     // For each channel, a factor of the whole field.

 private:
  Box box_;
  std::vector<std::array<int, 3>> terms_;
  std::array<Eigen::MatrixXd, 3> polynomials_;  // For each axis: places x degrees.
};

}  // namespace softroot::fuzzy::spatial
