#pragma once

#include "fuzzy/tables.hpp"

namespace softroot::fuzzy {

// Carries a fuzzy solution on under the recipe's second rule, which `rule` becomes.
Descent go_possibilistic(const Tables& tables, const Recipe& recipe, const FuzzyOptions& options,
                         Rule& rule, State start);

}  // namespace softroot::fuzzy
