// Passes that make smaller data out of points whose costs are squared distances in a Space.
//
// A basis has orthonormal rows, and an empty one keeps the points' own coordinates. What a
// projection or a cell takes out of a point's costs is the same for every prototype in the span of
// the basis, so it becomes a height.
#pragma once

#include "fuzzy/pass/tiled_data.hpp"

namespace softroot::fuzzy {

// Up to `size` directions in which the points spread most, roughly in that order.
State principal_axes(const TiledData& data, Index size);

// The basis and up to `n_axes` more, in which the rows that lie farthest from it spread most.
// `points` are the rows in the basis. For dense data.
State with_axes_of_remote_rows(const TiledData& data, const State& basis, const OwnedPoints& points,
                               Index n_axes);

// Every point in the basis, with its weight in the frame's units.
OwnedPoints project(const TiledData& data, const State& basis);

// For each cell, the weighted sums of its points' coordinates, of 1 and of their squared lengths.
std::vector<double> sum_cells(const TiledData& data, const State& basis, const CellTree& tree);

// From those sums to a point for each cell that has any weight.
OwnedPoints cell_means(const std::vector<double>& sums, Index width);

}  // namespace softroot::fuzzy
