// Input for which a fit is right, but which is unlikely to be what was meant. Every fit is checked,
// so each check looks at a few dozen rows, and at a whole column only once it has cause to.
#pragma once

#include "fuzzy/data/column_stats.hpp"
#include "softroot/fuzzy.hpp"

namespace softroot::fuzzy {

Suspicion find_mistake(const Points& points, const ColumnStats& stats, const FuzzyModel& model);

}  // namespace softroot::fuzzy
