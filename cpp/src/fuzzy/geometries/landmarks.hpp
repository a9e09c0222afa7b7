#pragma once

#include "fuzzy/pass/geometry.hpp"

namespace softroot::fuzzy {

// The model's kernel or dissimilarity between each point and each of its landmarks, row-major and
// in the user's units.
void compare_with_landmarks(const GeometryContext& context, Floats out);
RowMajor compare_with_landmarks(const GeometryContext& context);

// For the adaptive kernel: given a row for each landmark, one for each point. NaN if it has no
// data.
RowMajor interpolate_landmarks(const GeometryContext& context, const RowMajor& known);

}  // namespace softroot::fuzzy
