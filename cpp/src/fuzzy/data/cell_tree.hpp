// Space cut into boxes, finely where the points spread and coarsely where they do not.
#pragma once

#include <cstdint>
#include <vector>

#include "fuzzy/data/owned_points.hpp"

namespace softroot::fuzzy {

class CellTree {
 public:
  // Halves the cell of largest scatter, at its mean and across its widest axis, until there are
  // `n_cells` or every cell is one point.
  CellTree(const OwnedPoints& points, Index n_cells);
  // From what flattened() gave, for points of `width` coordinates.
  CellTree(const std::vector<double>& flattened, Index width);

  std::vector<double> flattened() const;
  Index n_cells() const { return static_cast<Index>(splits_.size()) + 1; }

  // The cell of each of `count` points, whose coordinates start `stride` numbers apart.
  void locate(const double* points, Index stride, int count, std::int32_t* cells) const;

 private:
  // A child is a later node or, if negative, the complement of a cell's number.
  struct Split {
    double threshold;
    std::int32_t axis;
    std::int32_t children[2];
  };

  std::vector<Split> splits_;
};

}  // namespace softroot::fuzzy
