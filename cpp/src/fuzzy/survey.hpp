// The first look at the data: it is checked, and a frame is chosen to compute in.
#pragma once

#include "fuzzy/geometry.hpp"
#include "fuzzy/probes.hpp"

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

// For costs that left the range of a double all the same.
[[noreturn]] void refuse_range();

}  // namespace softroot::fuzzy
