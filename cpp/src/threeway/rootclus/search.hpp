#pragma once

#include "softroot/rootclus.hpp"
#include "threeway/rootclus/state.hpp"

namespace softroot::threeway {

// The start that the options give, if any. Objects may be unplaced in it.
std::optional<Solution> given_start(const Problem& problem, const RootClusOptions& options);

// Starts the runs that the options ask for, and returns the best. Writes their counts to `report`.
Solution search(const Problem& problem, const RootClusOptions& options,
                const std::optional<Solution>& given, ThreeWayReport& report);

}  // namespace softroot::threeway
