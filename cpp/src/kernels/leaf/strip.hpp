// A few vectors that go through every operation together. Written one vector at a time, a long
// chain of dependent instructions leaves the arithmetic units mostly idle.
#pragma once

#include "kernels/leaf/simd.hpp"

#define SOFTROOT_EACH(u) SOFTROOT_UNROLL for (int u = 0; u < kUnroll; ++u)

namespace softroot {
namespace {

constexpr int kUnroll = kManyRegisters ? 4 : 2;
constexpr int kStep = kUnroll * kLanes;

struct Strip {
  Vec vectors[kUnroll];

  SOFTROOT_INLINE Vec& operator[](int u) { return vectors[u]; }
  SOFTROOT_INLINE const Vec& operator[](int u) const { return vectors[u]; }

  static SOFTROOT_INLINE Strip all(Real value) {
    Strip strip;
    SOFTROOT_EACH(u) strip[u] = splat(value);
    return strip;
  }

  static SOFTROOT_INLINE Strip at(const TileRow& row, int lane) {
    Strip strip;
    SOFTROOT_EACH(u) strip[u] = read(row, lane + u * kLanes);
    return strip;
  }

  SOFTROOT_INLINE void put(TileRow& row, int lane) const {
    SOFTROOT_EACH(u) write(row, lane + u * kLanes, vectors[u]);
  }

  SOFTROOT_INLINE Vec folded() const {
    if constexpr (kUnroll == 2) return vectors[0] + vectors[1];
    return (vectors[0] + vectors[1]) + (vectors[kUnroll - 2] + vectors[kUnroll - 1]);
  }
};

// Defines `function` for two strips, and for a strip and a number in either order.
#define SOFTROOT_BINARY(function, expression)                               \
  SOFTROOT_INLINE Strip function(const Strip& x, const Strip& y) {          \
    Strip result;                                                           \
    SOFTROOT_EACH(u) {                                                      \
      const Vec a = x[u], b = y[u];                                         \
      result[u] = expression;                                               \
    }                                                                       \
    return result;                                                          \
  }                                                                         \
  [[maybe_unused]] SOFTROOT_INLINE Strip function(const Strip& x, Real y) { \
    return function(x, Strip::all(y));                                      \
  }                                                                         \
  [[maybe_unused]] SOFTROOT_INLINE Strip function(Real x, const Strip& y) { \
    return function(Strip::all(x), y);                                      \
  }

SOFTROOT_BINARY(operator+, a + b)
SOFTROOT_BINARY(operator-, a - b)
SOFTROOT_BINARY(operator*, a* b)
SOFTROOT_BINARY(operator/, a / b)
SOFTROOT_BINARY(least, min(a, b))
SOFTROOT_BINARY(greatest, max(a, b))

#undef SOFTROOT_BINARY

SOFTROOT_INLINE Strip sqrt(const Strip& x) {
  Strip result;
  SOFTROOT_EACH(u) result[u] = sqrt(x[u]);
  return result;
}

SOFTROOT_INLINE Strip abs(const Strip& x) {
  Strip result;
  SOFTROOT_EACH(u) result[u] = abs(x[u]);
  return result;
}

// a > b ? if_above : otherwise
SOFTROOT_INLINE Strip where_above(const Strip& a, const Strip& b, Strip if_above,
                                  const Strip& otherwise) {
  SOFTROOT_EACH(u) if_above[u] = a[u] > b[u] ? if_above[u] : otherwise[u];
  return if_above;
}

}  // namespace
}  // namespace softroot
