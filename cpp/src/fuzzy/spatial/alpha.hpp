#pragma once

#include "fuzzy/spatial/blend.hpp"

namespace softroot::fuzzy::spatial {

// The neighbours' weight that suits the image's noise, from a fixed sample of its points.
double default_alpha(const Neighborhood& neighborhood, const MetricMap& metric, Executor& executor);

}  // namespace softroot::fuzzy::spatial
