// The data's own spread, for the models that standardise or whiten.
#pragma once

#include "fuzzy/pass/geometry.hpp"

namespace softroot::fuzzy {

// Weighted sums of the features and of their squares or, if the model whitens, their products.
Tally moments(const GeometryContext& context);

// Fills in the model's feature factors and whitening, and moves the frame's origin to the mean.
// A column that is constant, or follows from earlier ones, is left out as if it were absent.
void adopt_moments(const Tally& moments, FuzzyModel& model, Frame& frame);

}  // namespace softroot::fuzzy
