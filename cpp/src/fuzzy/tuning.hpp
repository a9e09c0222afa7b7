// Defaults that have the units of a cost, and so must come from the data. All in the frame's units.
#pragma once

#include "fuzzy/search.hpp"

namespace softroot::fuzzy {

double default_noise_cost(const Table& sample, const std::vector<Nursery>& nurseries, Index k);

// That of Gaussians as wide as the clusters of a k-means solution.
double default_temperature(const Table& sample, const std::vector<Nursery>& nurseries, Index k,
                           double noise_cost);

}  // namespace softroot::fuzzy
