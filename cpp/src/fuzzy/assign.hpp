// Applying a model to points.
#pragma once

#include "fuzzy/survey.hpp"
#include "fuzzy/table.hpp"

namespace softroot::fuzzy {

// Writes what `out` asks for, and returns the objective.
double assign(const FuzzyModel& model, const Points& points, const Survey& survey,
              const Destination& out, Executor& executor);

// The same for a table's model, with the costs that `costs_of` leaves in the cursor's first area.
double assign(const Table& table, const std::function<Row*(const Tile&, Cursor&)>& costs_of,
              const Destination& out);

}  // namespace softroot::fuzzy
