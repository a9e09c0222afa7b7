#include "fuzzy/data/owned_points.hpp"

#include "runtime/dtypes.hpp"

namespace softroot::fuzzy {

void OwnedPoints::append(const Points& from, Index row, double factor) {
  if (const SparseView& sparse = from.sparse) {
    for (Index at = sparse.row_starts[row]; at < sparse.row_starts[row + 1]; ++at) {
      sparse_values_.push_back(cell(sparse.values, at));
      sparse_columns_.push_back(sparse.columns[at]);
    }
    row_starts_.push_back(static_cast<Index>(sparse_values_.size()));
  } else {
    rows_.resize(rows_.size() + n_features_);
    visit(rows_of(from.dense, row, 1), [&, out = rows_.end() - n_features_](auto* values) {
      for (Index f = 0; f < n_features_; ++f)
        out[f] = static_cast<double>(values[f * from.dense.col_stride]);
    });
  }
  rows_.push_back(factor * (from.weights ? cell(from.weights, row) : 1));
  rows_.push_back(from.heights ? cell(from.heights, row) : 0);
}

Points OwnedPoints::view() const {
  const bool sparse = row_starts_.size() > 1;
  const Index n_dense = sparse ? 0 : n_features_, stride = n_dense + 2;
  const Index n = static_cast<Index>(rows_.size()) / stride;
  Points points;
  if (sparse) {
    points.sparse = {MatrixView(sparse_values_.data(), row_starts_.back()), sparse_columns_.data(),
                     row_starts_.data(), n, n_features_};
  } else {
    points.dense = MatrixView(rows_.data(), n, n_features_, stride, 1);
  }
  if (n == 0) return points;
  points.weights = MatrixView(rows_.data() + n_dense, n, 1, stride, 1);
  const MatrixView heights(rows_.data() + n_dense + 1, n, 1, stride, 1);
  for (Index i = 0; i < n && !points.heights; ++i) {
    if (rows_[i * stride + n_dense + 1] != 0) points.heights = heights;
  }
  return points;
}

}  // namespace softroot::fuzzy
