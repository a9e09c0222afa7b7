#include "fuzzy/data/occupied_columns.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "fuzzy/data/matrices.hpp"
#include "runtime/buffer.hpp"
#include "runtime/checks.hpp"
#include "runtime/dtypes.hpp"
#include "runtime/memory.hpp"

namespace softroot::fuzzy {

std::optional<OccupiedColumns> OccupiedColumns::of(const Points& points) {
  // A few empty columns cost less than copying the entries' column numbers.
  constexpr Index kLeastEmpty = 1000;
  const SparseView& x = points.sparse;
  if (!x || x.cols <= kLeastEmpty) return {};
  require_memory(4.0 * x.cols, text("A list of ", x.cols, " columns"), "Use fewer.");
  std::vector<std::int32_t> numbers(x.cols, -1);
  OccupiedColumns columns;
  for (Index at = 0; at < x.values.rows; ++at) {
    const std::int32_t column = x.columns[at];
    if (column < 0 || column >= x.cols || !std::isfinite(cell(x.values, at))) return {};
    if (std::exchange(numbers[column], 0) < 0) columns.occupied_.push_back(column);
  }
  const auto n = static_cast<Index>(columns.occupied_.size());
  if (x.cols - n < std::max(kLeastEmpty, n / 4)) return {};

  std::sort(columns.occupied_.begin(), columns.occupied_.end());
  for (std::int32_t f = 0; f < n; ++f) numbers[columns.occupied_[f]] = f;
  columns.entries_.resize(x.values.rows);
  for (Index at = 0; at < x.values.rows; ++at) columns.entries_[at] = numbers[x.columns[at]];
  columns.original_ = points;
  return columns;
}

Points OccupiedColumns::points() const {
  Points points = original_;
  points.sparse.columns = entries_.data();
  points.sparse.cols = static_cast<Index>(occupied_.size()) + 1;
  return points;
}

Matrix OccupiedColumns::narrowed(const Matrix& centers) const {
  std::vector<Index> used;
  std::vector<char> is_used(centers.cols);
  for (Index j = 0; j < centers.rows; ++j) {
    for (Index f = 0; f < centers.cols; ++f) is_used[f] |= centers(j, f) != 0;
  }
  for (Index f = 0; f < centers.cols; ++f) {
    if (is_used[f]) used.push_back(f);
  }
  return narrowed(centers, used);
}

Matrix OccupiedColumns::narrowed(const MatrixView& centers, const std::vector<Index>& used) const {
  const auto n = static_cast<Index>(occupied_.size());
  Matrix narrow(centers.rows, n + 1);
  std::vector<Index> left_out;
  for (const Index f : used) {
    const auto place = std::lower_bound(occupied_.begin(), occupied_.end(), f);
    if (place == occupied_.end() || *place != f) {
      left_out.push_back(f);
      continue;
    }
    for (Index j = 0; j < centers.rows; ++j)
      narrow(j, place - occupied_.begin()) = cell(centers, j, f);
  }
  std::vector<double> rest(left_out.size());
  for (Index j = 0; j < centers.rows && !rest.empty(); ++j) {
    for (std::size_t i = 0; i < rest.size(); ++i) rest[i] = cell(centers, j, left_out[i]);
    narrow(j, n) = as_eigen(rest).stableNorm();
  }
  return narrow;
}

Matrix OccupiedColumns::widened(const Matrix& centers) const {
  const Index size = centers.rows * original_.cols();
  std::vector<double> values;
  values.reserve(size);
  ask_for_huge_pages(values.data(), size * sizeof(double));
  values.resize(size);
  Matrix wide(centers.rows, original_.cols(), std::move(values));
  for (Index j = 0; j < centers.rows; ++j) {
    for (std::size_t f = 0; f < occupied_.size(); ++f) wide(j, occupied_[f]) = centers(j, f);
  }
  return wide;
}

}  // namespace softroot::fuzzy
