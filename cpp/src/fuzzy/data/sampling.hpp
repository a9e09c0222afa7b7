// Looking at single rows, where a pass of the kernels would be too much.
#pragma once

#include <numeric>
#include <vector>

#include "runtime/executor.hpp"
#include "softroot/points.hpp"

namespace softroot::fuzzy {

// Calls keep_going(row) on every row once, far apart, since neighbouring rows are often alike.
template <class Visitor>
void scatter_over_rows(Index n_rows, const Visitor& keep_going) {
  auto step = static_cast<Index>(0.618034 * static_cast<double>(n_rows)) + 1;
  while (std::gcd(step, n_rows) != 1) ++step;
  for (Index i = 0, row = 0; i < n_rows && keep_going(row); ++i) row = (row + step) % n_rows;
}

// Whether the row has data and a positive weight.
bool counts(const Points& points, Index row);

// Counts rows that have data and weight, stopping at `enough` different ones.
Index count_distinct_rows(const Points& points, Index enough, Executor& executor);

void require_distinct_rows(const Points& points, Index k, Executor& executor);

// Up to `most` rows that count, in order. The choice does not depend on the seed.
std::vector<Index> usable_rows(const Points& points, Index most);
Matrix gather(const MatrixView& view, const std::vector<Index>& rows);

std::vector<double> column_medians(const MatrixView& x);
// The median of a few rows. A mean would follow one wild value, and round away everything else.
std::vector<double> typical_row(const Points& points);
// Each column's standard deviation in a few hundred dense rows: enough to compare the columns by.
std::vector<double> typical_spreads(const Points& points);

}  // namespace softroot::fuzzy
