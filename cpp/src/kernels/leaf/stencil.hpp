// Weighted sums over the neighbours of a grid's points.
#pragma once

#include "kernels/leaf/simd.hpp"

namespace softroot {
namespace {

// Adds to the first `count` numbers of kVectors vectors.
template <int kVectors>
SOFTROOT_INLINE void add_stencil_to(const Real* in, const Index* offsets, const double* weights,
                                    Index n_offsets, Index count, Real* out) {
  Vec sums[kVectors] = {}, lane{};
  for (Index s = 0; s < n_offsets; ++s) {
    const Vec weight = splat(static_cast<Real>(weights[s]));
    SOFTROOT_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[v] += weight * read(in + offsets[s] + v * kLanes);
  }
  for (int i = 0; i < kLanes; ++i) lane[i] = static_cast<Real>(i);
  SOFTROOT_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    const Vec wanted = lane < splat(static_cast<Real>(count - v * kLanes)) ? sums[v] : Vec{};
    write(out + v * kLanes, read(out + v * kLanes) + wanted);
  }
}

void add_stencil(const void* values, const Index* offsets, const double* weights, Index n_offsets,
                 Index count, void* target) {
  const auto* in = static_cast<const Real*>(values);
  auto* out = static_cast<Real*>(target);
  Index i = 0;
  for (; count - i > 3 * kLanes; i += 4 * kLanes) {
    add_stencil_to<4>(in + i, offsets, weights, n_offsets, count - i, out + i);
  }
  for (; i < count; i += 2 * kLanes) {
    add_stencil_to<2>(in + i, offsets, weights, n_offsets, count - i, out + i);
  }
}

}  // namespace
}  // namespace softroot
