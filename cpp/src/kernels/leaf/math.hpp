// Logarithms and powers on whole vectors, to a few units in the last place. The polynomials are
// Chebyshev interpolants on the reduced ranges.
#pragma once

#include "kernels/leaf/simd.hpp"

namespace softroot {
namespace {

constexpr int kMantissaBits = kDouble ? 52 : 23;
constexpr int kExponentBias = kDouble ? 1023 : 127;
constexpr Real kLn2 = static_cast<Real>(0.6931471805599453);
constexpr Real kLog2E = static_cast<Real>(1.4426950408889634);
// Adding this rounds a small number to an integer, and leaves it in the low bits.
constexpr Real kRounder = static_cast<Real>(Bits{3} << (kMantissaBits - 1));

template <class... Rest>
SOFTROOT_INLINE Vec horner(Vec x, double highest, Rest... rest) {
  Vec value = splat(static_cast<Real>(highest));
  ((value = value * x + static_cast<Real>(rest)), ...);
  return value;
}

// log2((1 + t) / (1 - t)), for |t| <= 0.172.
SOFTROOT_INLINE Vec log2_of_ratio(Vec t) {
  if constexpr (kDouble) {
    return t * horner(t * t, 0.24293824606326321, 0.26144245557136551, 0.32061644212448458,
                      0.41219840130684338, 0.5770780172508729, 0.96179669392432453,
                      2.8853900817779273);
  } else {
    return t * horner(t * t, 0.43173788074140873, 0.57671444388091974, 0.96179884534733841,
                      2.8853900797953286);
  }
}

// For x >= 0. Zero gives about the smallest exponent, not minus infinity.
SOFTROOT_INLINE Vec log2(Vec x) {
  // Measured from sqrt(1/2), the exponent leaves a mantissa between that and sqrt(2).
  const BitsVec pivot = bits_of(splat(static_cast<Real>(0.7071067811865476)));
  const BitsVec shifted = bits_of(x) + (bits_of(splat(1)) - pivot);
  const Vec mantissa = from_bits((shifted & ((Bits{1} << kMantissaBits) - 1)) + pivot);
  const Vec biased = from_bits(shifted >> kMantissaBits | bits_of(splat(kRounder)));
  return biased - (kRounder + kExponentBias) + log2_of_ratio((mantissa - 1) / (mantissa + 1));
}

// Exactly 0 below the normal range, and still finite above it.
SOFTROOT_INLINE Vec exp2(Vec x) {
  x = min(max(x, splat(-kExponentBias)), splat(kExponentBias));
  const Vec rounded = x + (kRounder + kExponentBias);
  const Vec r = x - (rounded - (kRounder + kExponentBias));
  Vec slope;
  if constexpr (kDouble) {
    slope = horner(r, 7.0709778665081386e-9, 1.0205905413765596e-7, 1.3215451633221434e-6,
                   1.5252672924850736e-5, 0.00015403530424776528, 0.0013333558200794593,
                   0.0096181291076186656, 0.055504108664651672, 0.24022650695910076,
                   0.69314718055994616);
  } else {
    slope = horner(r, 0.0013381302537320796, 0.0096663685153854483, 0.055503810137964574,
                   0.24022349038020361, 0.69314718055994531);
  }
  return (slope * r + 1) * from_bits(bits_of(rounded) << kMantissaBits);
}

SOFTROOT_INLINE Vec log(Vec x) { return log2(x) * kLn2; }
SOFTROOT_INLINE Vec exp(Vec x) { return exp2(x * kLog2E); }

// For x >= 0. The second term puts back what rounding 1 + x lost.
SOFTROOT_INLINE Vec log1p(Vec x) {
  const Vec rounded = x + 1;
  return log(rounded) + (x - (rounded - 1)) / rounded;
}

// Powers raise kUnroll vectors in place, so that their long dependency chains overlap.
using Strip = Vec[kUnroll];

struct FirstPower {
  SOFTROOT_INLINE void operator()(Strip&) const {}
};

struct WholePower {
  unsigned exponent;

  SOFTROOT_INLINE void operator()(Strip& x) const {
    Strip base;
    for (int u = 0; u < kUnroll; ++u) base[u] = x[u];
    for (int bit = 30 - __builtin_clz(exponent); bit >= 0; --bit) {
      for (int u = 0; u < kUnroll; ++u) x[u] *= x[u];
      if (exponent >> bit & 1) {
        for (int u = 0; u < kUnroll; ++u) x[u] *= base[u];
      }
    }
  }
};

struct SquareRoot {
  SOFTROOT_INLINE void operator()(Strip& x) const {
    for (int u = 0; u < kUnroll; ++u) x[u] = sqrt(x[u]);
  }
};

struct AnyPower {
  Real exponent;

  SOFTROOT_INLINE void operator()(Strip& x) const {
    Strip logarithm;
    SOFTROOT_UNROLL
    for (int u = 0; u < kUnroll; ++u) logarithm[u] = log2(x[u]) * exponent;
    SOFTROOT_UNROLL
    for (int u = 0; u < kUnroll; ++u) x[u] = x[u] > 0 ? exp2(logarithm[u]) : Vec{};
  }
};

// Calls body(power) with the cheapest functor that raises to a positive `exponent`.
template <class Body>
SOFTROOT_INLINE auto with_power(double exponent, const Body& body) {
  if (exponent == 1) return body(FirstPower{});
  if (exponent == 0.5) return body(SquareRoot{});
  // 1 / (m - 1) is whole only up to rounding, for m = 1.2 and the like.
  const unsigned whole = exponent < 1024 ? static_cast<unsigned>(exponent + 0.5) : 0;
  if (__builtin_fabs(exponent - whole) < 1e-15 * whole * whole) return body(WholePower{whole});
  return body(AnyPower{static_cast<Real>(exponent)});
}

}  // namespace
}  // namespace softroot
