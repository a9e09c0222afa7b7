// Applying a model to points.
#pragma once

#include "fuzzy/data/column_stats.hpp"

namespace softroot::fuzzy {

// Writes what `out` asks for, and returns the objective.
double assign(const FuzzyModel& model, const Points& points, const ColumnStats& stats,
              const Destination& out, Executor& executor);

}  // namespace softroot::fuzzy
