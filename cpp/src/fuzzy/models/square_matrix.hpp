// Fits to the matrix of kernel values or dissimilarities between all points.
#pragma once

#include "fuzzy/models/fit.hpp"

namespace softroot::fuzzy {

// Refuses an n x n matrix that cannot fit, and names what to use instead.
void require_square_memory(Index n, Index element_size, const FuzzyModel& model);

// Checks the caller's matrix, and fits to it in place where its type allows.
FuzzyFit fit_precomputed(Points points, const FitSpec& spec, const FuzzyOptions& options,
                         const Destination& out);

// Builds the matrix between all usable points, which become the landmarks.
FuzzyFit solve_from_features(const Points& points, const ColumnStats& stats, const FitSpec& spec,
                             FuzzyOptions options, Executor& executor);

}  // namespace softroot::fuzzy
