// The search for INDCLUS's clusters: disturb, descend, and accept by a cooling Metropolis rule.
#pragma once

#include "threeway/indclus/cover.hpp"
#include "threeway/restarts.hpp"

namespace softroot::threeway {

// Alternates memberships and weights until an iteration gains no more than `small`.
Descent alternate(Cover& cover, Index max_iter, double small, Random& random);

// Replaces cluster k by one grown from a pair that the other clusters fit badly.
void regrow(Cover& cover, Index k, Random& random);

// Leaves the best cover met in `n_trials` disturbances.
void anneal(Cover& cover, Index n_trials, Random& random);

}  // namespace softroot::threeway
