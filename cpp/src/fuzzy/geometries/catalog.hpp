// The table of models and metrics. This header is free of Eigen, so that bindings can read it.
#pragma once

#include "fuzzy/data/traits.hpp"
#include "softroot/fuzzy_model.hpp"

namespace softroot::fuzzy {

const Traits& traits_of(const FuzzyModel& model);

GeometryPointer make_euclidean(const GeometryContext& context);
GeometryPointer make_standardized(const GeometryContext& context);
GeometryPointer make_mahalanobis(const GeometryContext& context);
GeometryPointer make_cosine(const GeometryContext& context);
GeometryPointer make_correlation(const GeometryContext& context);
GeometryPointer make_mixed(const GeometryContext& context);
GeometryPointer make_projected_cosine(const GeometryContext& context);
GeometryPointer make_sparse_euclidean(const GeometryContext& context);
GeometryPointer make_sparse_cosine(const GeometryContext& context);
GeometryPointer make_manhattan(const GeometryContext& context);
GeometryPointer make_kl(const GeometryContext& context);
GeometryPointer make_itakura_saito(const GeometryContext& context);
GeometryPointer make_jeffreys(const GeometryContext& context);
GeometryPointer make_s_distance(const GeometryContext& context);
GeometryPointer make_shaped(const GeometryContext& context);
GeometryPointer make_nearest_point(const GeometryContext& context);
// Applies any kernel, relational or medoid model, and fits the Nystroem one.
GeometryPointer make_landmarks(const GeometryContext& context);
// Fits a kernel, relational or medoid model to the square matrix between its points.
GeometryPointer make_pairwise(const GeometryContext& context);

}  // namespace softroot::fuzzy
