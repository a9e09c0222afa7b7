// The first look at the data: it is checked, and a frame is chosen to compute in.
#pragma once

#include <numeric>

#include "fuzzy/geometry.hpp"

namespace softroot::fuzzy {

struct Survey {
  Survey(const Tally& tally, Index n_features);

  Index n_rows = 0;
  // For each column. One with no data has least > greatest.
  std::vector<double> least, greatest;
  std::vector<double> typical;  // The median of a few rows.
  double largest_weight = 0;
  bool single_precision = false;
  bool sparse = false;
  bool has_empty_rows = false;
  bool has_partial_rows = false;
};

// Refuses shapes, weights and values that the model cannot take, naming the place.
Tally survey(const Points& points, const Needs& needs, Executor& executor);

// Centred on the model's centres if it has any, so that a row's prediction does not depend on the
// rows beside it. It is wide enough for the data, the model and any starting centres.
Frame choose_frame(const Survey& survey, const FuzzyModel& model, Index n_clusters,
                   const Matrix& starts = {});

// Calls keep_going(row) on every row once, far apart, since neighbouring rows are often alike.
template <class Visitor>
void scatter_over_rows(Index n_rows, const Visitor& keep_going) {
  auto step = static_cast<Index>(0.618034 * static_cast<double>(n_rows)) + 1;
  while (std::gcd(step, n_rows) != 1) ++step;
  for (Index i = 0, row = 0; i < n_rows && keep_going(row); ++i) row = (row + step) % n_rows;
}

// For costs that left the range of a double all the same.
[[noreturn]] void refuse_range();

// Whether the row has data and a positive weight.
bool counts(const Points& points, Index row);

// Counts rows that have data and weight, stopping at `enough` different ones.
Index count_distinct_rows(const Points& points, Index enough, Executor& executor);

}  // namespace softroot::fuzzy
