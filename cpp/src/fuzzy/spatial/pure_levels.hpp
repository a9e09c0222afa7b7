#pragma once

#include "fuzzy/spatial/neighborhood.hpp"

namespace softroot::fuzzy::spatial {

// Mixed pixels draw the centres towards each other. What a class looks like when it is pure shows
// in its interior, where all neighbours share its label. So each centre becomes the median of its
// interior, if it has one. `labels` has one for each pixel.
Matrix pure_levels(const Neighborhood& neighborhood, const std::int32_t* labels, Matrix centers);

}  // namespace softroot::fuzzy::spatial
