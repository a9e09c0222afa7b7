#pragma once

#include "fuzzy/geometry.hpp"

namespace softroot::fuzzy {

inline bool is_precomputed(const FuzzyModel& model) {
  if (model.kind == ModelKind::kernel) return model.kernel == Kernel::precomputed;
  return model.kind >= ModelKind::relational && model.dissimilarity == Dissimilarity::precomputed;
}

// The model's kernel or dissimilarity between each point and each of its landmarks, row-major and
// in the user's units.
void compare_with_landmarks(const Geometry::Context& context, Floats out);
RowMajor compare_with_landmarks(const Geometry::Context& context);

}  // namespace softroot::fuzzy
