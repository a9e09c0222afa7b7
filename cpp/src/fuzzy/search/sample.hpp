// Smaller stand-ins for large data.
#pragma once

#include <optional>

#include "fuzzy/data/column_stats.hpp"
#include "fuzzy/pass/pass_source.hpp"

namespace softroot::fuzzy {

// One column of whole numbers in a narrow range, as weighted distinct values. This is exact.
std::optional<OwnedPoints> histogram_of(const Points& points, const ColumnStats& stats,
                                        Executor& executor);

// How many rows are enough to compare starts on.
Index sample_size(Index n_clusters, Index n_features, bool sparse);

// Up to `size` rows with their own weights, found without a pass over the data.
OwnedPoints spread_sample(const Points& points, Index size);

// About `size` weighted rows: half drawn by weight and half by their cost to a typical row, so that
// small, remote groups are not missed.
OwnedPoints draw_sample(const PassSource& rows, const ColumnStats& stats, Index size);

}  // namespace softroot::fuzzy
