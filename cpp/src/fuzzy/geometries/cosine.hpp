// Prototypes as directions, for dense and for sparse rows.
#pragma once

#include "fuzzy/pass/geometry.hpp"

namespace softroot::fuzzy {

Eigen::ArrayXd squared_lengths(const State& state);

// A row of zeros, where points cancel exactly, takes the direction of its fallback.
State with_unit_rows(State state, const State* fallback = nullptr);

}  // namespace softroot::fuzzy
