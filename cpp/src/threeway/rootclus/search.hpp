#pragma once

#include "softroot/rootclus.hpp"
#include "threeway/rootclus/state.hpp"

namespace softroot::threeway {

// Starts the runs that the options ask for, and returns the best. Writes their counts to `report`.
Solution search(const Problem& problem, const RootClusOptions& options, ThreeWayReport& report);

}  // namespace softroot::threeway
