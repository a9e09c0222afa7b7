#include "threeway/groups.hpp"

namespace softroot::threeway {

Groups::Groups(const Matrix& matrix, Index n_groups)
    : matrix_(&matrix),
      n_objects_(matrix.n_objects),
      totals_(n_groups),
      links_(n_groups * n_objects_),
      counts_(matrix.complete ? 0 : links_.size()) {
  if (!matrix.diagonal) return;
  // An object brings its own cell to any group, so no other formula needs a diagonal case.
  for (Index j = 0; j < n_groups; ++j) {
    totals_[j].reach = 0.5;
    for (Index i = 0; i < n_objects_; ++i) {
      if (std::isnan(matrix.at(i, i))) continue;
      links_[j * n_objects_ + i] = 0.5 * matrix.at(i, i);
      if (!matrix.complete) counts_[j * n_objects_ + i] = 0.5;
    }
  }
}

void Groups::change(Index j, Index i, double sign) {
  const Index n = n_objects_;
  const double own_link = link(j, i), own_pairs = link_pairs(j, i, sign < 0);
  totals_[j].sum += sign * own_link;
  totals_[j].pairs += sign * own_pairs;
  totals_[j].reach += sign;

  // Running over the diagonal too, and undoing that, keeps the loops vectorised.
  const double* row = matrix_->values + i * n;
  const double centre = matrix_->centre, scale = sign * matrix_->scale;
  double* links = &links_[j * n];
  if (counts_.empty()) {
    for (Index l = 0; l < n; ++l) links[l] += (row[l] - centre) * scale;
  } else {
    double* counts = &counts_[j * n];
    for (Index l = 0; l < n; ++l) {
      const double value = (row[l] - centre) * scale;
      const double seen_value = value == value ? value : 0.0, seen = value == value ? sign : 0.0;
      links[l] += seen_value;
      counts[l] += seen;
    }
    counts[i] = own_pairs;
  }
  links[i] = own_link;
}

}  // namespace softroot::threeway
