#pragma once

#include "fuzzy/pass/geometry.hpp"

namespace softroot::fuzzy {

// The model's kernel or dissimilarity between each point and each of its landmarks, row-major and
// in the user's units.
void compare_with_landmarks(const GeometryContext& context, Floats out);
RowMajor compare_with_landmarks(const GeometryContext& context);

}  // namespace softroot::fuzzy
