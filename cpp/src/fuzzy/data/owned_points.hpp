#pragma once

#include <cstdint>
#include <vector>

#include "softroot/points.hpp"

namespace softroot::fuzzy {

// A weighted selection of points, copied: a sample, a histogram or a summary.
class OwnedPoints {
 public:
  explicit OwnedPoints(Index n_features) : n_features_(n_features) {}
  // Dense points, from what flattened() gave.
  OwnedPoints(Index n_features, std::vector<double> flattened)
      : n_features_(n_features), rows_(std::move(flattened)) {}

  // With its own weight, times `factor`.
  void append(const Points& from, Index row, double factor = 1);
  // Each dense point followed by its weight and its height.
  const std::vector<double>& flattened() const { return rows_; }
  Points view() const;
  Index n_features() const { return n_features_; }
  // Of dense points.
  Index size() const { return static_cast<Index>(rows_.size()) / (n_features_ + 2); }
  const double* row(Index i) const { return &rows_[i * (n_features_ + 2)]; }

 private:
  Index n_features_;
  std::vector<double> rows_;
  std::vector<double> sparse_values_;
  std::vector<std::int32_t> sparse_columns_;
  std::vector<std::int64_t> row_starts_{0};
};

}  // namespace softroot::fuzzy
