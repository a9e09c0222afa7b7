// One fit, from the survey of the data to a sorted model and its memberships.
#pragma once

#include <optional>

#include "fuzzy/connectivity.hpp"
#include "fuzzy/survey.hpp"
#include "softroot/fuzzy.hpp"

namespace softroot::fuzzy {

// What to fit. A value that the model leaves at 0 but needs is taken from the data.
struct Recipe {
  FuzzyModel model;  // Its kind, metric and rule; no prototypes yet.
  bool auto_m = false;
  bool auto_noise = false;
  GeometryFactory geometry = nullptr;  // If not the model's own.

  Groups groups;  // Preferred to any other start, if they hold.

  // Possibilistic models go on from the fuzzy fit, under this rule.
  std::optional<RuleKind> second_rule;
  ScaleOptions scales;
  std::optional<double> typicality_exponent;  // m, if empty.
};

// With the checked options' m, or 2 to start from.
Recipe recipe_for(const FuzzyOptions& options);

// Checks the data for a fit.
Survey survey_for_fit(const Data& data, const FuzzyModel& model, const FuzzyOptions& options,
                      Executor& executor);

// The objective is filled in only for a source.
FuzzyFit solve(const Data& data, const Survey& survey, const Recipe& recipe,
               const FuzzyOptions& options, Executor& executor);

// The memberships must belong to the centres as the caller will see them.
void round_like_the_data(FuzzyModel& model, const Survey& survey);

// Puts the clusters in their final order and applies the model to the points.
void finish(FuzzyFit& fit, const Data& data, const Survey& survey, const FuzzyOptions& options,
            const Destination& out, Executor& executor);

// All three.
FuzzyFit fit_recipe(const Data& data, const Recipe& recipe, const FuzzyOptions& options,
                    const Destination& out);

}  // namespace softroot::fuzzy
