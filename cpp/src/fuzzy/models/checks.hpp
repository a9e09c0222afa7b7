// The checks on options and on models, which C++ and Python callers share.
#pragma once

#include "softroot/fuzzy.hpp"

namespace softroot::fuzzy {

void check_options(const FuzzyOptions& options);
void check_rule(const Rule& rule);
void check_columns(const FuzzyModel& model, Index d);
void check_kernel(const FuzzyModel& model);
void require_positive(const char* name, double value);

// Refuses centres that are not k x d, not finite, or outside the model's domain.
void check_centers(const Matrix& centers, const char* name, Index k, Index d,
                   const FuzzyModel& model);

// Refuses a model whose arrays do not fit together, or do not suit points of this width.
void check_model(const FuzzyModel& model, Index n_features);

}  // namespace softroot::fuzzy
