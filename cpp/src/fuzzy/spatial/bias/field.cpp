#include "fuzzy/spatial/bias/field.hpp"

#include <algorithm>

namespace softroot::fuzzy::spatial {
namespace {

// An axis of n places can tell only n polynomials apart.
Eigen::MatrixXd legendre(Index n, int degree) {
  Eigen::MatrixXd table = Eigen::MatrixXd::Ones(n, std::min<Index>(degree + 1, n));
  const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(n, -1, 1);
  if (table.cols() > 1) table.col(1) = x;
  for (Index p = 2; p < table.cols(); ++p) {
    table.col(p) =
        (2 - 1.0 / p) * x.cwiseProduct(table.col(p - 1)) - (1 - 1.0 / p) * table.col(p - 2);
  }
  return table;
}

}  // namespace

Field::Field(const Box& box, int degree, Index n_channels) : gains(n_channels, 1), box_(box) {
  for (int axis = 0; axis < 3; ++axis) polynomials_[axis] = legendre(box.length(axis), degree);
  for (int a = 0; a < polynomials_[0].cols(); ++a) {
    for (int b = 0; b < polynomials_[1].cols(); ++b) {
      for (int c = 0; c < polynomials_[2].cols() && a + b + c <= degree; ++c) {
        terms_.push_back({a, b, c});
      }
    }
  }
  std::stable_sort(terms_.begin(), terms_.end(), [](const auto& a, const auto& b) {
    return a[0] + a[1] + a[2] < b[0] + b[1] + b[2];
  });
  coefficients.setZero(n_terms(), n_channels);
  coefficients.row(0).setOnes();
}

double Field::term(Index t, const Place& place) const {
  double product = 1;
  for (int axis = 0; axis < 3; ++axis) {
    product *= polynomials_[axis](place[axis] - box_.first[axis], terms_[t][axis]);
  }
  return product;
}

void Field::along(const Place& start, Index count, Index channel, double* out) const {
  double on_line[kHighestDegree + 1] = {};
  for (Index t = 0; t < n_terms(); ++t) {
    const auto [a, b, c] = terms_[t];
    on_line[c] += coefficients(t, channel) * polynomials_[0](start[0] - box_.first[0], a) *
                  polynomials_[1](start[1] - box_.first[1], b);
  }
  auto values = Eigen::VectorXd::Map(out, count);
  values.setConstant(on_line[0]);
  for (Index c = 1; c < polynomials_[2].cols(); ++c) {
    values += on_line[c] * polynomials_[2].col(c).segment(start[2] - box_.first[2], count);
  }
  values = gains[channel] * values.cwiseMax(kLeast);
}

}  // namespace softroot::fuzzy::spatial
