// A fit to points with known labels or priors, which decide what each cluster is.
#pragma once

#include <functional>

#include "fuzzy/solve/driver.hpp"
#include "softroot/fuzzy.hpp"

namespace softroot::fuzzy {

// `search` gives the optimum without guidance, and may sharpen the rule. It is called only if a
// cluster has no labelled point. Fills in the report's objective and labelled_pull.
Descent fit_guided(const TiledData& data, const TiledData& reserve, const FuzzyOptions& options,
                   const Rule& rule, const std::function<State()>& search, FitReport& report);

}  // namespace softroot::fuzzy
