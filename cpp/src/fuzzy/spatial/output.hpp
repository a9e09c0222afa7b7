// From points back to the image's shape.
#pragma once

#include "fuzzy/spatial/pixels.hpp"

namespace softroot::fuzzy::spatial {

// For the points of these spans, numbered from 0.
Destination scattered(Destination out, const Span* first, const Span* last);

// Writes all of a block's output but its points' memberships: the field, the corrected image, and
// NaN and -1 where there is no point.
void write_surroundings(const Pixels& pixels, const Block& block, Index n_clusters,
                        const SpatialDestination& out);

// The same two for the whole image.
Destination for_points(const Pixels& pixels, const Destination& out);
void write_surroundings(const Pixels& pixels, Index n_clusters, const SpatialDestination& out,
                        Executor& executor);

}  // namespace softroot::fuzzy::spatial
