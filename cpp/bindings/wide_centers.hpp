// Centres of hashed text have millions of columns, nearly all zero. Python shows them as a dense
// array, but neither a fit nor a prediction touches its empty columns.
#pragma once

#include "convert.hpp"
#include "fuzzy/data/occupied_columns.hpp"
#include "softroot/fuzzy_model.hpp"

namespace softroot::bindings {

// Puts the empty columns back into a model that was fitted without them, and lists the others.
void widen_centers(py::dict& model, const fuzzy::OccupiedColumns& columns, Index width);

// The model for columns.points(), if it has such a list.
std::optional<FuzzyModel> narrow_model(const py::dict& model, const fuzzy::OccupiedColumns& columns,
                                       Index width);

}  // namespace softroot::bindings
