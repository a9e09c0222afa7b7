#pragma once

#include "fuzzy/spatial/neighborhood.hpp"

namespace softroot::fuzzy::spatial {

// Gives each patch of fewer than `least` points, smallest first, to the neighbouring cluster that
// its points most belong to. A patch stays if it holds a known label, or touches no other. Labels
// and memberships have a row for each pixel.
void absorb_small_patches(const Neighborhood& neighborhood, Index least,
                          const MatrixView& memberships, std::int32_t* labels, Executor& executor);

}  // namespace softroot::fuzzy::spatial
