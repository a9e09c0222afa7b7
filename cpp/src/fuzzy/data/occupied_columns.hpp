// Sparse points without their empty columns, so that work follows the entries and not the width.
#pragma once

#include <optional>
#include <vector>

#include "softroot/points.hpp"

namespace softroot::fuzzy {

class OccupiedColumns {
 public:
  // Nothing for dense points, where most columns are in use, and for entries that will be refused:
  // the message must name the caller's own column.
  static std::optional<OccupiedColumns> of(const Points& points);

  const std::vector<std::int32_t>& occupied() const { return occupied_; }
  // They have one more column, which is empty.
  Points points() const;
  // That column takes the length of all that a centre has in the columns left out.
  Matrix narrowed(const Matrix& centers) const;
  // The same for centres that are zero outside the `used` columns.
  Matrix narrowed(const MatrixView& centers, const std::vector<Index>& used) const;
  // Fitted centres, at the original width.
  Matrix widened(const Matrix& centers) const;

 private:
  Points original_;
  std::vector<std::int32_t> occupied_;  // In order.
  std::vector<std::int32_t> entries_;   // The new column of each entry.
};

}  // namespace softroot::fuzzy
