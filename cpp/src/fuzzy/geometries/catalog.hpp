// Every geometry. needs_of() in catalog.cpp says which one a model uses.
#pragma once

#include "fuzzy/geometry.hpp"

namespace softroot::fuzzy {

GeometryPointer make_euclidean(const Geometry::Context& context);
GeometryPointer make_standardized(const Geometry::Context& context);
GeometryPointer make_mahalanobis(const Geometry::Context& context);
GeometryPointer make_cosine(const Geometry::Context& context);
GeometryPointer make_sparse(const Geometry::Context& context);
GeometryPointer make_manhattan(const Geometry::Context& context);
GeometryPointer make_bregman(const Geometry::Context& context);
GeometryPointer make_jeffreys(const Geometry::Context& context);
GeometryPointer make_s_distance(const Geometry::Context& context);
GeometryPointer make_shaped(const Geometry::Context& context);
GeometryPointer make_nearest_point(const Geometry::Context& context);
// Applies any kernel, relational or medoid model, and fits the Nystroem one.
GeometryPointer make_landmarks(const Geometry::Context& context);
// Fits a kernel, relational or medoid model to the square matrix between its points.
GeometryPointer make_pairwise(const Geometry::Context& context);

template <class Concrete>
GeometryPointer make(const Geometry::Context& context) {
  return std::make_unique<Concrete>(context);
}

}  // namespace softroot::fuzzy
