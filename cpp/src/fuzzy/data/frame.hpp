// Choosing the coordinates and the precision to compute in.
#pragma once

#include "fuzzy/data/column_stats.hpp"

namespace softroot::fuzzy {

// Centred on the model's centres if it has any, so that a row's prediction does not depend on the
// rows beside it. It is wide enough for the data, the model and any starting centres.
Frame choose_frame(const ColumnStats& stats, const FuzzyModel& model, const Traits& traits,
                   Index n_clusters, const Matrix& starts = {});

// The usual gap between neighbouring points, as a share of the frame's reach. It says how many
// digits it takes to tell clusters apart.
double usual_gap(const Points& points, const Frame& frame, Index n_clusters);
// Smaller gaps, as beside a huge no-data value, are lost in the rounding of a float.
constexpr double kLeastGapForFloat = 1e-6;

bool float_holds_weights(const FuzzyModel& model, Index n_clusters);

// For costs that left the range of a double all the same.
[[noreturn]] void refuse_range();

}  // namespace softroot::fuzzy
