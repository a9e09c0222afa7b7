// Values that lie far outside the bulk of their column. For dense points.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "softroot/fuzzy_model.hpp"

namespace softroot::fuzzy {

// Each column's median in some rows, and the distance from it that holds `share` of them.
struct Bulk {
  Bulk(const Points& points, const Columns& columns, const std::vector<Index>& rows, double share);

  // No tail of ordinary data reaches this many radii. A column with no radius has no far values.
  static constexpr double kFar = 20;
  bool is_far(Index f, double value) const {
    return radii[f] > 0 && std::abs(value - medians[f]) > kFar * radii[f];
  }

  std::vector<double> medians, radii;
};

// The far rows of one column, on the side of one of its extremes.
struct Tail {
  Tail(const Points& points, const Bulk& bulk, Index f, double extreme);

  // A far group's values would differ, so one that makes up most of a tail marks missing data.
  bool is_one_value() const { return n_extreme > 1 && 2 * n_extreme > n_rows; }

  Index n_rows = 0, n_extreme = 0;
  Index first_extreme = -1;  // A row.
  bool has_group = false;    // A good part of it lies as close together as the bulk does.
};

// The points' weights, but 0 for some rows.
std::vector<double> weights_without(const Points& points, const std::function<bool(Index)>& drops);

}  // namespace softroot::fuzzy
