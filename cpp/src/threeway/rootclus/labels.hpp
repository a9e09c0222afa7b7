#pragma once

#include <vector>

#include "softroot/common.hpp"

namespace softroot::threeway {

using Labels = std::vector<Index>;
constexpr Index kNone = -1;

// Refuses a caller's labels unless there are `count` of them, each kNone or a cluster.
void check_labels(const Labels& labels, const char* name, Index count, Index n_clusters);

// Splits subjects x objects labels by subject.
std::vector<Labels> rows_of(const Labels& labels, Index n_objects);

// For each row of a square table of overlaps, a column of its own: the largest overlaps first, and
// in a tie the earliest.
Labels match_by_overlap(const std::vector<double>& overlaps, Index size);

}  // namespace softroot::threeway
