// The order of the clusters, which makes labels independent of the seed.
#pragma once

#include "fuzzy/pass/geometry.hpp"
#include "softroot/fuzzy.hpp"

namespace softroot::fuzzy {

// TileRow numbers, by first column first.
std::vector<Index> lexicographic_order(const RowMajor& rows);

// A column for each row of a square matrix, nearest pairs first.
std::vector<Index> matching_order(const Matrix& distances);

// Cluster j becomes the one that was order[j].
void reorder_clusters(FuzzyFit& fit, const std::vector<Index>& order);

// By centre or, without centres, by where in the matrix each cluster's points lie.
void sort_clusters(FuzzyFit& fit);

}  // namespace softroot::fuzzy
