// Weighted sums over the neighbours of a grid's points.
#pragma once

#include "kernels/leaf/simd.hpp"

namespace softroot {
namespace {

// Lanes kShift onwards of a, followed by the first of b.
template <int kShift, std::size_t... kLane>
SOFTROOT_INLINE Vec straddle(Vec a, Vec b, std::index_sequence<kLane...>) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, (kLane + kShift)...);
#else
  return __builtin_shuffle(a, b, BitsVec{(kLane + kShift)...});
#endif
}

// kSize taps, whose places and weights stay in registers. With kSides, each also reaches one step
// left and right, by shuffles: reads that cross cache lines take three times as long.
template <int kSize, bool kSides>
SOFTROOT_INLINE void add_taps(const Real* values, Index stride, Index k, const Tap* taps, int first,
                              int count, TileRow* out) {
  Index start[kSize];
  Vec weight[kSize], side[kSize], lane{};
  SOFTROOT_UNROLL
  for (int s = 0; s < kSize; ++s) {
    start[s] = taps[s].start;
    weight[s] = splat(static_cast<Real>(taps[s].weight));
    side[s] = splat(static_cast<Real>(taps[s].side_weight));
  }
  for (int i = 0; i < kLanes; ++i) lane[i] = static_cast<Real>(i);
  const auto wanted = lane < splat(static_cast<Real>(count % kLanes));
  const auto weighted = [&](const Vec* weights, const Real* in) {
    Vec total = weights[0] * read(in + start[0]);
    SOFTROOT_UNROLL
    for (int s = 1; s < kSize; ++s) total += weights[s] * read(in + start[s]);
    return total;
  };
  for (Index j = 0; j < k; ++j) {
    const Real* in = values + j * stride;
    Real* to = lanes(out[j]) + first;
    Vec left{}, here{}, middle = weighted(weight, in);
    if (kSides) left = weighted(side, in - kLanes), here = weighted(side, in);
    const auto next = [&] {
      const Vec own = read(to) + middle;
      middle = weighted(weight, in += kLanes);
      if (!kSides) return own;
      constexpr auto kEach = std::make_index_sequence<kLanes>{};
      const Vec right = weighted(side, in);
      const Vec sides = straddle<kLanes - 1>(left, here, kEach) + straddle<1>(here, right, kEach);
      left = here, here = right;
      return own + sides;
    };
    for (int n = count / kLanes; n > 0; --n, to += kLanes) write(to, next());
    const Vec last = next();
    if (count % kLanes) write(to, wanted ? last : read(to));
  }
}

void add_stencil(const void* values, Index stride, Index k, const Tap* taps, Index size, int first,
                 int count, TileRow* out) {
  const auto* in = static_cast<const Real*>(values);
  if (size > 0 && taps[0].side_weight > 0) {
    return in_blocks<3>(size, [&](Index s, auto block) {
      add_taps<block, true>(in, stride, k, taps + s, first, count, out);
    });
  }
  in_blocks<8>(size, [&](Index s, auto block) {
    add_taps<block, false>(in, stride, k, taps + s, first, count, out);
  });
}

}  // namespace
}  // namespace softroot
