// Borrowed views of the caller's data, and the one owning matrix that results come back in.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "softroot/common.hpp"

namespace softroot {

enum class Dtype { f32, f64, i8, u8, i16, u16, i32, u32, i64, u64 };

template <class T>
constexpr Dtype dtype_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "numbers of at most 64 bits only");
  if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? Dtype::f32 : Dtype::f64;
  } else {
    constexpr int doublings = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    return static_cast<Dtype>(2 + 2 * doublings + std::is_unsigned_v<T>);
  }
}

// Row-major and owning.
struct Matrix {
  Index rows = 0;
  Index cols = 0;
  std::vector<double> values;

  Matrix() = default;
  Matrix(Index n_rows, Index n_cols) : rows(n_rows), cols(n_cols), values(n_rows * n_cols) {}
  Matrix(Index n_rows, Index n_cols, std::vector<double> row_major)
      : rows(n_rows), cols(n_cols), values(std::move(row_major)) {}

  bool empty() const { return values.empty(); }
  double& operator()(Index row, Index col) { return values[row * cols + col]; }
  double operator()(Index row, Index col) const { return values[row * cols + col]; }
};

// Numbers of any type and layout, read in place. Strides count elements, not bytes.
struct MatrixView {
  const void* data = nullptr;
  Dtype dtype = Dtype::f64;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 1;

  MatrixView() = default;

  template <class T>
  MatrixView(const T* values, Index n_rows, Index n_cols, Index row_step, Index col_step)
      : data(values),
        dtype(dtype_of<T>()),
        rows(n_rows),
        cols(n_cols),
        row_stride(row_step),
        col_stride(col_step) {}

  template <class T>
  MatrixView(const T* row_major, Index n_rows, Index n_cols = 1)
      : MatrixView(row_major, n_rows, n_cols, n_cols, 1) {}

  MatrixView(const Matrix& matrix) : MatrixView(matrix.values.data(), matrix.rows, matrix.cols) {}

  // Any Eigen matrix, map or block, of whichever Eigen version the caller uses.
  template <class Dense, class = decltype(std::declval<const Dense&>().colStride())>
  MatrixView(const Dense& dense)
      : MatrixView(dense.data(), dense.rows(), dense.cols(), dense.rowStride(), dense.colStride()) {
  }

  explicit operator bool() const { return data != nullptr; }
};

// Compressed sparse rows. Within a row, no column may appear twice.
struct SparseView {
  MatrixView values;  // One column: the stored entries, as float or double.
  const std::int32_t* columns = nullptr;
  const std::int64_t* row_starts = nullptr;  // rows + 1 of them.
  Index rows = 0;
  Index cols = 0;

  explicit operator bool() const { return row_starts != nullptr; }
};

// What a fuzzy model is fitted to or applied to: one row for each point. NaN is a missing cell.
// float data is computed in float (with sums in double), everything else in double.
struct Points {
  MatrixView dense;
  SparseView sparse;
  MatrixView weights;  // Optional: one column.
  // Optional, for the Euclidean metrics: each point's distance from the space of its features.
  // Its square is added to all of the point's costs.
  MatrixView heights;
  // Optional, for fuzzy c-means and shaped clusters. One column: each point's cluster, or -1.
  MatrixView known_labels;
  // Likewise, a column for each cluster: non-negative factors of each point's memberships.
  MatrixView priors;
  // Never copy the data, even where a copy would be faster: for memory maps.
  bool stream = false;

  Points() = default;
  Points(const MatrixView& values, const MatrixView& row_weights = {})
      : dense(values), weights(row_weights) {}
  Points(const SparseView& values, const MatrixView& row_weights = {})
      : sparse(values), weights(row_weights) {}

  Index rows() const { return sparse ? sparse.rows : dense.rows; }
  Index cols() const { return sparse ? sparse.cols : dense.cols; }
  Dtype dtype() const { return sparse ? sparse.values.dtype : dense.dtype; }
};

}  // namespace softroot
