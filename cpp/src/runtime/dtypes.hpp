// Reading a MatrixView whose element type is known only at run time.
#pragma once

#include <cstdint>

#include "softroot/points.hpp"

namespace softroot {

// Calls visitor(pointer), with the view's data as a pointer to its true type.
template <class Visitor>
auto visit(const MatrixView& view, Visitor&& visitor) {
  // clang-format off
  switch (view.dtype) {
    case Dtype::f32: return visitor(static_cast<const float*>(view.data));
    case Dtype::i8: return visitor(static_cast<const std::int8_t*>(view.data));
    case Dtype::u8: return visitor(static_cast<const std::uint8_t*>(view.data));
    case Dtype::i16: return visitor(static_cast<const std::int16_t*>(view.data));
    case Dtype::u16: return visitor(static_cast<const std::uint16_t*>(view.data));
    case Dtype::i32: return visitor(static_cast<const std::int32_t*>(view.data));
    case Dtype::u32: return visitor(static_cast<const std::uint32_t*>(view.data));
    case Dtype::i64: return visitor(static_cast<const std::int64_t*>(view.data));
    case Dtype::u64: return visitor(static_cast<const std::uint64_t*>(view.data));
    default: return visitor(static_cast<const double*>(view.data));
  }
  // clang-format on
}

// For the odd cell. Loops over all points go through the kernels or visit() instead.
inline double cell(const MatrixView& view, Index row, Index col = 0) {
  const Index at = row * view.row_stride + col * view.col_stride;
  return visit(view, [at](auto* data) { return static_cast<double>(data[at]); });
}

inline Index element_size(const MatrixView& view) {
  return visit(view, [](auto* data) { return static_cast<Index>(sizeof(*data)); });
}

inline MatrixView rows_of(MatrixView view, Index first, Index count) {
  if (!view) return view;
  view.data = static_cast<const char*>(view.data) + first * view.row_stride * element_size(view);
  view.rows = count;
  return view;
}

}  // namespace softroot
