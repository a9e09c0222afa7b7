// Defaults that have the units of a cost, and so must come from the data. All in the frame's units.
#pragma once

#include "fuzzy/search.hpp"

namespace softroot::fuzzy {

// Hard clusters, from a fixed seed: a default must not vary with the user's.
State pilot(const Table& sample, const std::vector<Nursery>& nurseries, Index k, double noise_cost);

// The cost to the nearest prototype that this share of the weight lies within.
double cost_quantile(const Table& table, const State& state, double share);

double default_noise_cost(const Table& sample, const std::vector<Nursery>& nurseries, Index k);

// That of Gaussians as wide as the clusters of a k-means solution.
double default_temperature(const Table& sample, const std::vector<Nursery>& nurseries, Index k,
                           double noise_cost);

}  // namespace softroot::fuzzy
