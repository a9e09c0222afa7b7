// FLICM (Krinidis and Chatzis 2010): a point also pays its neighbours' costs, as far as they
// belonged to other clusters in the sweep before. So memberships are kept, unlike in other models.
#pragma once

#include "fuzzy/spatial/neighborhood.hpp"
#include "softroot/spatial.hpp"

namespace softroot::fuzzy::spatial {

// Goes on from the model's centres, and fills in the report's account of the iterations.
void fit_flicm(SpatialFit& fit, const Neighborhood& neighborhood, const Points& points, bool sort,
               const SpatialDestination& out, Executor& executor);

// Holds the centres still. Returns the objective.
double apply_flicm(const SpatialModel& model, const Neighborhood& neighborhood,
                   const Points& points, const SpatialDestination& out, Executor& executor);

}  // namespace softroot::fuzzy::spatial
