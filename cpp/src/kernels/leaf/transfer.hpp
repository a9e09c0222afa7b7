// Between the caller's arrays and tiles.
#pragma once

#include "kernels/leaf/simd.hpp"
#include "runtime/dtypes.hpp"

namespace softroot {
namespace {

constexpr int kStripLanes = kStripBytes / sizeof(Real);

// (x - origin) * scale for one feature, or x itself without an origin. Halving first keeps the
// difference of two huge numbers finite.
struct IntoFrame {
  Real half = 1, half_origin = 0, double_scale = 1;

  SOFTROOT_INLINE Vec operator()(Vec x) const { return (x * half - half_origin) * double_scale; }
};

struct FrameView {
  const double* origin;
  const double* scale;

  SOFTROOT_INLINE IntoFrame operator[](Index f) const {
    if (!origin) return {};
    return {Real{0.5}, static_cast<Real>(origin[f] / 2), static_cast<Real>(2 * scale[f])};
  }
};

// Transposes n <= kWanted features, starting at feature f. Reads a whole vector from every point.
template <int kWanted>
SOFTROOT_INLINE void gather_band(const Real* in, Index stride, FrameView frame, Index f, Index n,
                                 int begin, int end, TileRow* out) {
  IntoFrame into[kWanted];
  for (int i = 0; i < kWanted && i < n; ++i) into[i] = frame[f + i];
  for (int lane = begin; lane < end; lane += kLanes, in += kLanes * stride) {
    Vec square[kLanes];
    SOFTROOT_UNROLL
    for (int i = 0; i < kLanes; ++i) square[i] = read(in + i * stride);
    transpose(square);
    SOFTROOT_UNROLL
    for (int i = 0; i < kWanted; ++i) {
      if (i < n) write(out[f + i], lane, into[i](square[i]));
    }
  }
}

// Features [first, first + d) of the lanes [begin, end), which are whole vectors.
void gather(const Real* in, Index stride, FrameView frame, Index first, Index d, int begin, int end,
            TileRow* out) {
  for (Index f = 0; f < d; f += kLanes) {
    if (d - f > kLanes / 2) {
      gather_band<kLanes>(in + f, stride, frame, first + f, d - f, begin, end, out);
    } else if (kLanes < 4 || d - f > kLanes / 4) {
      gather_band<kLanes / 2>(in + f, stride, frame, first + f, d - f, begin, end, out);
    } else {
      gather_band<(kLanes + 3) / 4>(in + f, stride, frame, first + f, d - f, begin, end, out);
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
int gather_row_major(const Source* in, const MatrixView& view, FrameView frame, Index n_left,
                     int count, TileRow* out) {
  const Index d = view.cols, stride = view.row_stride;
  if (view.col_stride != 1 || stride < d || d == 1) return 0;
  if constexpr (std::is_same_v<Source, Real>) {
    const Index n_safe = n_left - (kLanes + stride - 1) / stride;
    const int n = static_cast<int>(n_safe < 0 ? 0 : n_safe < count ? n_safe : count);
    // Wide rows go a few at a time, or each band would read them all from memory again.
    const int end = n / kLanes * kLanes, batch = d <= 4 * kLanes ? kTileSize : 4 * kLanes;
    for (int lane = 0; lane < end; lane += batch) {
      gather(in + lane * stride, stride, frame, 0, d, lane, lane + batch < end ? lane + batch : end,
             out);
    }
    return end;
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
        gather(buffer, width, frame, f, width, lane, lane + n_points, out);
      }
    }
    return n;
  }
}

void load(const MatrixView& view, Index first, int count, const double* origin, const double* scale,
          TileRow* out) {
  const FrameView frame{origin, scale};
  const int padded = (count + kStripLanes - 1) / kStripLanes * kStripLanes;
  visit(view, [&](auto* data) {
    const auto* in = data + first * view.row_stride;
    const int n_done = gather_row_major(in, view, frame, view.rows - first, count, out);
    for (Index f = 0; n_done < padded && f < view.cols; ++f) {
      const auto* column = in + f * view.col_stride;
      Real* x = lanes(out[f]);
      convert(column + n_done * view.row_stride, view.row_stride, count - n_done, x + n_done);
      for (int i = count; i < padded; ++i) x[i] = static_cast<Real>(*column);
      const IntoFrame into = frame[f];
      for (int i = n_done; origin && i < padded; i += kLanes) write(x + i, into(read(x + i)));
    }
  });
}

template <class Target>
void scatter_slowly(const TileRow* rows, Index n_rows, int first, int count, Target* out) {
  for (int i = 0; i < count; ++i) {
    for (Index j = 0; j < n_rows; ++j) *out++ = static_cast<Target>(lanes(rows[j])[first + i]);
  }
}

void store(const TileRow* rows, Index n_rows, int first, int count, Dtype dtype, void* target) {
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

Extent extent(const TileRow& row, int count) {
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
