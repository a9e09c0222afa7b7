#pragma once

#include "fuzzy/spatial/neighborhood.hpp"

namespace softroot::fuzzy::spatial {

// The smooth field that, divided out, leaves the pixels in the tightest clusters. It comes from a
// fixed sample and a fixed seed, so an image has one field, in a fit and in a prediction alike.
Field estimate_bias(const Neighborhood& neighborhood, int degree, Index n_clusters,
                    Executor& executor);

}  // namespace softroot::fuzzy::spatial
