// Many labellings fit equally well. These rules pick one, so that equal fits read alike.
#pragma once

#include "softroot/rootclus.hpp"
#include "threeway/rootclus/state.hpp"

namespace softroot::threeway {

// At equal objective, dissolves one-object roots and lets objects that every subject keeps
// together form or join a root.
void settle_root_ties(State& state);

// Numbers the roots by size, then by first object. The clusters without a root come last.
void order_roots(Solution& solution, Index n_clusters);

// Objects in clusters of weight 0 fit equally well in any of them. Each gets an empty cluster of
// its own while there is one, and the rest go together.
void settle_weightless_clusters(Subject& subject, const Labels& roots);

// Numbers the clusters without a root alike across subjects, by overlap.
void align_rootless_clusters(std::vector<Labels>& labels, const Labels& roots, Index n_clusters);
// The same for new subjects, against the labels of a fit.
void align_rootless_clusters(std::vector<Labels>& labels, const Labels& roots, Index n_clusters,
                             const std::vector<Labels>& reference);

// Where only the sum of a root's weight and its cluster's is determined, the root takes all that
// the subjects share.
void give_shared_weight_to_roots(State& state);

}  // namespace softroot::threeway
