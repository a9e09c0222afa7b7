#pragma once

#include <cstdint>
#include <vector>

#include "softroot/points.hpp"

namespace softroot::fuzzy {

// A weighted selection of points, copied: a sample or a histogram.
class OwnedPoints {
 public:
  explicit OwnedPoints(Index n_features) : n_features_(n_features) {}
  // Dense points, from what flattened() gave.
  OwnedPoints(Index n_features, std::vector<double> flattened)
      : n_features_(n_features), rows_(std::move(flattened)) {}

  void append(const Points& from, Index row, double weight);
  // Each dense point followed by its weight and its height.
  const std::vector<double>& flattened() const { return rows_; }
  Points view() const;

 private:
  Index n_features_;
  std::vector<double> rows_;
  std::vector<double> sparse_values_;
  std::vector<std::int32_t> sparse_columns_;
  std::vector<std::int64_t> row_starts_{0};
};

}  // namespace softroot::fuzzy
