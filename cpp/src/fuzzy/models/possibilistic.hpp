#pragma once

#include "fuzzy/models/search_data.hpp"

namespace softroot::fuzzy {

// Carries a fuzzy solution on under the spec's second rule, which `rule` becomes.
Descent go_possibilistic(const SearchData& search_data, const FitSpec& spec,
                         const FuzzyOptions& options, Rule& rule, State start);

}  // namespace softroot::fuzzy
