#pragma once

#include <vector>

#include "threeway/similarities.hpp"

namespace softroot::threeway {

// Running sums of one subject's similarities over some sets of objects. With them, judging an
// object against a set is O(1) and changing a set is O(n_objects).
class Groups {
 public:
  Groups(const Matrix& matrix, Index n_groups);

  // Over the pairs inside group j: their sum and their number.
  double sum(Index j) const { return totals_[j].sum; }
  double pairs(Index j) const { return totals_[j].pairs; }

  // The same over the pairs that object i brings to group j, or would bring if it joined.
  double link(Index j, Index i) const { return links_[j * n_objects_ + i]; }
  double link_pairs(Index j, Index i, bool is_member) const {
    return counts_.empty() ? totals_[j].reach - is_member : counts_[j * n_objects_ + i];
  }

  void add(Index j, Index i) { change(j, i, 1); }
  void remove(Index j, Index i) { change(j, i, -1); }

 private:
  struct Totals {
    double sum = 0;
    double pairs = 0;
    double reach = 0;  // The pairs that a newcomer brings when no cell is missing.
  };

  void change(Index j, Index i, double sign);

  const Matrix* matrix_;
  Index n_objects_;
  std::vector<Totals> totals_;
  std::vector<double> links_;
  std::vector<double> counts_;  // Kept only when cells are missing.
};

}  // namespace softroot::threeway
