#pragma once

#include "fuzzy/models/fit.hpp"
#include "fuzzy/search/auto_scales.hpp"
#include "fuzzy/search/optimize.hpp"

namespace softroot::fuzzy {

// Carries a fuzzy solution on under the spec's second rule, which `rule` becomes.
Descent go_possibilistic(const FitData& data, const Pilot& pilot, const FitSpec& spec,
                         const FuzzyOptions& options, Rule& rule, State start);

}  // namespace softroot::fuzzy
