// From costs to the caller's memberships, labels and distances.
#pragma once

#include "fuzzy/pass/tiled_data.hpp"

namespace softroot::fuzzy {

// Writes what `out` asks for, and returns the objective. `costs_of` leaves a tile's costs in the
// cursor's cost area. Fractions need `between`, the costs between the prototypes.
double assign(const TiledData& data, const std::function<TileRow*(const Tile&, Cursor&)>& costs_of,
              const Destination& out, const State& between = {});

}  // namespace softroot::fuzzy
