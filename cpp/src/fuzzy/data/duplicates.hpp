// Scans and photographs repeat their values, and a repeated row is one row with more weight.
#pragma once

#include <optional>

#include "fuzzy/data/column_stats.hpp"
#include "fuzzy/data/owned_points.hpp"

namespace softroot::fuzzy {

// The distinct rows with their total weights, where finding them pays in a fit of k clusters.
std::optional<OwnedPoints> merge_duplicates(const Points& points, const ColumnStats& stats, Index k,
                                            Executor& executor);

}  // namespace softroot::fuzzy
