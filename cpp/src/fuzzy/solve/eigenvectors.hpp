// The leading eigenvectors of a large symmetric matrix that is known only by its products.
#pragma once

#include <functional>

#include "fuzzy/data/matrices.hpp"

namespace softroot::fuzzy {

// Blocks of vectors are a multiple of this wide, which suits the registers of every processor.
inline constexpr Index kBlockStep = 8;

// Sets its second argument to the matrix times its first. Both have the same shape.
using BlockProduct = std::function<void(const RowMajor&, RowMajor&)>;

// Of an n x n matrix whose eigenvalues lie in [-1, 1], the `count` largest. Their distances from 1
// are right to a few percent.
Eigensystem leading_eigenvectors(const BlockProduct& times, Index n, Index count);

}  // namespace softroot::fuzzy
