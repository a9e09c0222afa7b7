#pragma once

#include <vector>

#include "softroot/common.hpp"

namespace softroot::threeway {

using Labels = std::vector<Index>;
using Members = std::vector<Index>;  // Of a set of objects.
constexpr Index kNone = -1;

// Refuses a caller's labels unless there are `count` of them, each kNone or a cluster.
void check_labels(const Labels& labels, const char* name, Index count, Index n_clusters);

// Splits subjects x objects labels by subject.
std::vector<Labels> rows_of(const Labels& labels, Index n_objects);

// The objects that have each label.
std::vector<Members> members_of(const Labels& labels, Index n_clusters);

// For each row of a square table of overlaps, a column of its own: the largest overlaps first, and
// in a tie the earliest.
Labels match_by_overlap(const std::vector<double>& overlaps, Index size);

}  // namespace softroot::threeway
