#pragma once

#include <vector>

#include "fuzzy/spatial/neighborhood.hpp"

namespace softroot::fuzzy::spatial {

// A row of channels for each place, with as much noise taken out as the image's `alpha` calls for.
// It is NaN where there is no data, and where smoothing would mix classes.
Eigen::MatrixXd read_denoised(const Neighborhood& neighborhood, const std::vector<Place>& places,
                              double alpha, Executor& executor);

}  // namespace softroot::fuzzy::spatial
