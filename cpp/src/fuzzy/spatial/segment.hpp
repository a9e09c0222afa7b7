// Applying a spatial model to an image.
#pragma once

#include <functional>

#include "fuzzy/spatial/blend.hpp"

namespace softroot::fuzzy::spatial {

// The pixels as a model reads them, and their neighbours.
struct Scene {
  Scene(const Image& image, const SpatialSettings& settings, const FuzzyModel& model,
        Executor& executor);

  // Again, once an alpha that was left open is known. That follows the noise of the pixels as they
  // are: in their directions, a few dark ones would decide it.
  void prepare_to_blend(double alpha, const FuzzyModel& model, Executor& executor);

  Pixels pixels;
  const Neighborhood neighborhood;
};

Signal unblended(const Neighborhood& neighborhood, Executor& executor);

// Block by block, so that no copy of the image lies beside the results. Returns the objective.
double segment(const SpatialModel& model, const Neighborhood& neighborhood,
               const SpatialDestination& out, Executor& executor);

// Calls write(destination) for the outputs of each point alone. Then adds those that look at the
// labels around it: the fractions, and the labels without small patches.
void write_outputs(const SpatialModel& model, const Neighborhood& neighborhood,
                   const SpatialDestination& out, Index n_clusters, Executor& executor,
                   const std::function<void(const SpatialDestination&)>& write);

}  // namespace softroot::fuzzy::spatial
