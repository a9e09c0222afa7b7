// Defaults that have the units of a cost, and so must come from the data. All in the frame's units.
#pragma once

#include "fuzzy/search/search.hpp"

namespace softroot::fuzzy {

// Hard clusters, from a fixed seed: a default must not vary with the user's.
State pilot(const TiledData& sample, const std::vector<Nursery>& nurseries, Index k,
            double noise_cost);

// The cost to the nearest prototype that this share of the weight lies within.
double cost_quantile(const TiledData& data, const State& state, double share);

double default_noise_cost(const TiledData& sample, const std::vector<Nursery>& nurseries, Index k);

// That of Gaussians as wide as the clusters of a k-means solution.
double default_temperature(const TiledData& sample, const std::vector<Nursery>& nurseries, Index k,
                           double noise_cost);

}  // namespace softroot::fuzzy
