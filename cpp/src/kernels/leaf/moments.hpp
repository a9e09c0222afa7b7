// Weighted sums over the points of a tile, added to running totals in double.
#pragma once

#include "kernels/leaf/prefetch.hpp"

namespace softroot {
namespace {

constexpr int kFeatureBlock = kManyRegisters ? 6 : 3;
constexpr int kClusterBlock = 4;

// Adds the lane sums of a block of accumulators to sums[f * k + j].
template <int kFeatures, int kClusters>
SOFTROOT_INLINE void add_block(const Vec (&total)[kFeatures * kClusters], Index k, double* sums) {
  constexpr int kSize = kFeatures * kClusters, kWhole = kSize / kLanes * kLanes;
  Real reduced[kWhole + kLanes];
  SOFTROOT_UNROLL
  for (int i = 0; i < kWhole; i += kLanes) write(reduced + i, sum_each<kLanes>(total + i));
  if constexpr (kSize > kWhole) write(reduced + kWhole, sum_each<kSize - kWhole>(total + kWhole));
  SOFTROOT_UNROLL
  for (int f = 0; f < kFeatures; ++f) {
    SOFTROOT_UNROLL
    for (int j = 0; j < kClusters; ++j) sums[f * k + j] += reduced[f * kClusters + j];
  }
}

template <int kFeatures, int kClusters>
__attribute__((noinline)) void dot_block(const Real* x, Index x_stride, const Real* g,
                                         Index g_stride, Index k, Index length, double* sums) {
  Prefetcher prefetcher;
  Vec total[kFeatures * kClusters]{};
  Index i = 0;
  do {
    prefetcher.step();
    Vec weights[kClusters];
    SOFTROOT_UNROLL
    for (int j = 0; j < kClusters; ++j) weights[j] = read(g + j * g_stride + i);
    SOFTROOT_UNROLL
    for (int f = 0; f < kFeatures; ++f) {
      Vec value = read(x + f * x_stride + i);
      keep_in_register(value);
      SOFTROOT_UNROLL
      for (int j = 0; j < kClusters; ++j) total[f * kClusters + j] += value * weights[j];
    }
  } while ((i += kLanes) < length);
  add_block<kFeatures, kClusters>(total, k, sums);
}

// Reads whole vectors, so up to kLanes - 1 numbers past `length`.
void dot_blocks(const Real* x, Index x_stride, Index d, const Real* g, Index g_stride, Index k,
                Index length, double* sums) {
  in_blocks<kFeatureBlock>(d, [&](Index f, auto features) {
    in_blocks<kClusterBlock>(k, [&](Index j, auto clusters) {
      dot_block<decltype(features)::value, decltype(clusters)::value>(
          x + f * x_stride, x_stride, g + j * g_stride, g_stride, k, length, sums + f * k + j);
    });
  });
}

void add_moments(const TileRow* x, Index d, const TileRow* g, Index k, int count, double* sums) {
  dot_blocks(lanes(*x), kTileSize, d, lanes(*g), kTileSize, k, count, sums);
}

void add_dots(const void* x_data, Index x_stride, Index d, const void* g_data, Index g_stride,
              Index k, Index length, double* sums) {
  const auto *x = static_cast<const Real*>(x_data), *g = static_cast<const Real*>(g_data);
  const Index whole = length / kLanes * kLanes;
  if (whole > 0) dot_blocks(x, x_stride, d, g, g_stride, k, whole, sums);
  for (Index f = 0; f < d; ++f) {
    for (Index i = whole; i < length; ++i) {
      for (Index j = 0; j < k; ++j) sums[f * k + j] += x[f * x_stride + i] * g[j * g_stride + i];
    }
  }
}

void add_totals(const TileRow* g, Index k, int count, double* sums) {
  in_blocks<6>(k, [&](Index first, auto block) {
    constexpr int kBlock = decltype(block)::value;
    Vec total[kBlock]{};
    for (int i = 0; i < count; i += kLanes) {
      SOFTROOT_UNROLL
      for (int j = 0; j < kBlock; ++j) total[j] += read(g[first + j], i);
    }
    add_block<1, kBlock>(total, 0, sums + first);
  });
}

// For sums that involve the prototype: add(x, c, g, first, second) updates up to two accumulators.
template <int kSums, class Add>
SOFTROOT_INLINE void add_about_prototypes(const TileRow* x, Index d, Coefficients coefficients,
                                          const TileRow* g, Index k, int count, double* sums,
                                          const Add& add) {
  const auto* c = static_cast<const Real*>(coefficients);
  for (Index f = 0; f < d; ++f) {
    in_blocks<kClusterBlock>(k, [&](Index first, auto block) {
      constexpr int kBlock = decltype(block)::value;
      Vec total[2][kBlock]{};
      for (int i = 0; i < count; i += kLanes) {
        SOFTROOT_UNROLL
        for (int j = 0; j < kBlock; ++j) {
          add(read(x[f], i), splat(c[(first + j) * d + f]), read(g[first + j], i), total[0][j],
              total[1][j]);
        }
      }
      for (int s = 0; s < kSums; ++s) {
        add_block<1, kBlock>(total[s], 0, sums + (s * d + f) * k + first);
      }
    });
  }
}

void add_mass_below(const TileRow* x, Index d, Coefficients c, const TileRow* g, Index k, int count,
                    double* sums) {
  add_about_prototypes<1>(x, d, c, g, k, count, sums,
                          [](Vec value, Vec centre, Vec weight, Vec& below, Vec&) {
                            below = value < centre ? below + weight : below;
                          });
}

void add_s_moments(const TileRow* x, Index d, Coefficients c, const TileRow* g, Index k, int count,
                   double* sums) {
  add_about_prototypes<2>(x, d, c, g, k, count, sums,
                          [](Vec value, Vec centre, Vec weight, Vec& above, Vec& below) {
                            const Vec pull = weight / (value + centre);
                            above += pull * value;
                            below += pull;
                          });
}

}  // namespace
}  // namespace softroot
