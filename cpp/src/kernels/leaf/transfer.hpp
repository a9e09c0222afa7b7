// Between the caller's arrays and tiles.
#pragma once

#include "kernels/leaf/simd.hpp"
#include "runtime/dtypes.hpp"

namespace softroot {
namespace {

constexpr int kStripLanes = kStripBytes / sizeof(Real);

// Transposes kLanes points of up to kWanted features. Reads a whole vector from every point.
template <int kWanted>
SOFTROOT_INLINE void gather_square(const Real* in, Index stride, Index n, int lane, Row* out) {
  Vec square[kLanes];
  SOFTROOT_UNROLL
  for (int i = 0; i < kLanes; ++i) square[i] = read(in + i * stride);
  transpose(square);
  SOFTROOT_UNROLL
  for (int f = 0; f < kWanted; ++f) {
    if (f < n) write(out[f], lane, square[f]);
  }
}

// `count` is a multiple of kLanes, and a vector's worth of memory past each point can be read.
void gather(const Real* in, Index stride, Index d, int first_lane, int count, Row* out) {
  for (int i = 0; i < count; i += kLanes, in += kLanes * stride) {
    const int lane = first_lane + i;
    Index f = 0;
    for (; d - f > kLanes / 2; f += kLanes) {
      gather_square<kLanes>(in + f, stride, d - f, lane, out + f);
    }
    if (d - f > kLanes / 4) {
      gather_square<kLanes / 2>(in + f, stride, d - f, lane, out + f);
    } else if (f < d) {
      gather_square<kLanes / 4>(in + f, stride, d - f, lane, out + f);
    }
  }
}

template <class Source>
SOFTROOT_INLINE void convert(const Source* in, Index stride, Index n, Real* __restrict out) {
  if (stride == 1) {
    for (Index i = 0; i < n; ++i) out[i] = static_cast<Real>(in[i]);
  } else {
    for (Index i = 0; i < n; ++i) out[i] = static_cast<Real>(in[i * stride]);
  }
}

// Returns how many of the leading points it could transpose with whole vectors.
template <class Source>
int gather_row_major(const Source* in, const MatrixView& view, Index n_left, int count, Row* out) {
  const Index d = view.cols, stride = view.row_stride;
  if (view.col_stride != 1 || stride < d || d == 1) return 0;
  if constexpr (std::is_same_v<Source, Real>) {
    const Index n_safe = n_left - (kLanes + stride - 1) / stride;
    const int n = static_cast<int>(n_safe < 0 ? 0 : n_safe < count ? n_safe : count);
    gather(in, stride, d, 0, n / kLanes * kLanes, out);
    return n / kLanes * kLanes;
  } else {
    // Other types are converted into a small buffer first, in long runs where rows are adjacent.
    constexpr Index kBufferSize = 2048, kWidest = kBufferSize / kLanes;
    Real buffer[kBufferSize + kLanes];
    const int n = count / kLanes * kLanes;
    const bool one_run = stride == d && d <= kWidest;
    const int batch = one_run ? static_cast<int>(kWidest / d) * kLanes : kLanes;
    for (int lane = 0; lane < n; lane += batch) {
      const int n_points = n - lane < batch ? n - lane : batch;
      for (Index f = 0; f < d; f += kWidest) {
        const Index width = d - f < kWidest ? d - f : kWidest;
        for (int i = 0; i < (one_run ? 1 : n_points); ++i) {
          convert(in + (lane + i) * stride + f, 1, width * (one_run ? n_points : 1),
                  buffer + i * width);
        }
        write(buffer + n_points * width, Vec{});
        gather(buffer, width, width, lane, n_points, out + f);
      }
    }
    return n;
  }
}

void load(const MatrixView& view, Index first, int count, const double* origin, const double* scale,
          Row* out) {
  visit(view, [&](auto* data) {
    const auto* in = data + first * view.row_stride;
    const int n_done = gather_row_major(in, view, view.rows - first, count, out);
    for (Index f = 0; n_done < count && f < view.cols; ++f) {
      convert(in + n_done * view.row_stride + f * view.col_stride, view.row_stride, count - n_done,
              lanes(out[f]) + n_done);
    }
  });
  const int padded = (count + kStripLanes - 1) / kStripLanes * kStripLanes;
  for (Index f = 0; f < view.cols; ++f) {
    Real* x = lanes(out[f]);
    for (int i = count; i < padded; ++i) x[i] = x[0];
    if (!origin) continue;
    // Halving first keeps the difference of two huge numbers finite.
    const Real half_origin = static_cast<Real>(origin[f] / 2);
    const Real double_scale = static_cast<Real>(2 * scale[f]);
    for (int i = 0; i < padded; i += kLanes) {
      write(x + i, (read(x + i) * Real{0.5} - half_origin) * double_scale);
    }
  }
}

template <class Target>
void scatter_slowly(const Row* rows, Index n_rows, int first, int count, Target* out) {
  for (int i = 0; i < count; ++i) {
    for (Index j = 0; j < n_rows; ++j) *out++ = static_cast<Target>(lanes(rows[j])[first + i]);
  }
}

void store(const Row* rows, Index n_rows, int first, int count, Dtype dtype, void* target) {
  using Other = std::conditional_t<kDouble, float, double>;
  if ((dtype == Dtype::f64) != kDouble) {
    return scatter_slowly(rows, n_rows, first, count, static_cast<Other*>(target));
  }
  auto* out = static_cast<Real*>(target);
  if (n_rows == 1) return convert(lanes(*rows) + first, 1, count, out);
  // A whole vector spills into the next point, which is written afterwards. So the ragged block
  // goes first, and the last points, which have nothing to spill into, go one by one.
  const int n_spilling = static_cast<int>((kLanes + n_rows - 1) / n_rows);
  int i = 0;
  for (; i + kLanes + (n_rows % kLanes ? n_spilling : 0) <= count; i += kLanes) {
    for (Index j = (n_rows - 1) / kLanes * kLanes; j >= 0; j -= kLanes) {
      Vec square[kLanes];
      SOFTROOT_UNROLL
      for (int r = 0; r < kLanes; ++r)
        square[r] = read(rows[j + r < n_rows ? j + r : j], first + i);
      transpose(square);
      SOFTROOT_UNROLL
      for (int r = 0; r < kLanes; ++r) write(out + (i + r) * n_rows + j, square[r]);
    }
  }
  scatter_slowly(rows, n_rows, first + i, count - i, out + i * n_rows);
}

Extent extent(const Row& row, int count) {
  Vec least = splat(kInfinity), greatest = -least, nan{};
  for (int i = 0; i < count; i += kLanes) {
    const Vec x = read(row, i);
    least = min(x, least);
    greatest = max(x, greatest);
    nan = x == x ? nan : splat(-1);
  }
  return {least_lane(least), -least_lane(-greatest), least_lane(nan) < 0};
}

}  // namespace
}  // namespace softroot
