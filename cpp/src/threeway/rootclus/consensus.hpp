// The roots of individual_penalty="auto": sets of objects that most subjects have together, and
// more of them than chance would give.
#pragma once

#include "threeway/rootclus/agreement.hpp"
#include "threeway/rootclus/state.hpp"

namespace softroot::threeway {

// Completes and checks the roots of `fit`, which is null where least squares has none to offer.
Labels consensus_roots(const Problem& problem, const Cooccurrence& cooccurrence, const State* fit);

// The price of an object outside the roots, given a fit without one. Each subject then chooses its
// cluster, which fits some noise; the price is the error that those choices remove by chance.
double price_of_free_choice(const State& free_fit);

}  // namespace softroot::threeway
