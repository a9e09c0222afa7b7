// Coordinates in which points are close if a chain of near neighbours joins them.
#pragma once

#include "fuzzy/data/matrices.hpp"
#include "runtime/executor.hpp"

namespace softroot::fuzzy {

struct SpectralEmbedding {
  RowMajor coordinates;  // k for each point, of length 1.
  Index n_neighbors;
};

// One for each of a few graphs. The points must be distinct and at least k, with values of moderate
// size and positive weights.
std::vector<SpectralEmbedding> spectral_embeddings(const RowMajor& points,
                                                   const std::vector<double>& weights, Index k,
                                                   Executor& executor);

}  // namespace softroot::fuzzy
