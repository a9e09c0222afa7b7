// Starting prototypes, for any geometry.
#pragma once

#include <vector>

#include "fuzzy/pass/tiled_data.hpp"
#include "runtime/random.hpp"

namespace softroot::fuzzy {

// Greedy k-means++. Costs are capped at `noise_cost`, if positive, so that outliers attract no
// seed.
State spread_seeds(const TiledData& data, Index k, double noise_cost, Random& random);

// Different points, drawn by weight.
State random_seeds(const TiledData& data, Index k, Random& random);

// The prototypes of a random fuzzy partition.
State random_membership_seeds(const TiledData& data, Index k, Random& random);

// The prototypes, in `to`'s geometry, of the partition that `state` makes of the same points in
// `from`.
State prototypes_of_partition(const TiledData& from, const State& state, const Rule& rule,
                              const TiledData& to);

// Moves each lost cluster to the point that is then farthest from all the others.
State reseed(const TiledData& data, State state, const std::vector<Index>& lost);

}  // namespace softroot::fuzzy
