// Logarithms and powers on whole vectors, to a few units in the last place. The polynomials are
// Chebyshev interpolants on the reduced ranges.
#pragma once

#include "kernels/leaf/strip.hpp"

namespace softroot {
namespace {

constexpr int kMantissaBits = kDouble ? 52 : 23;
constexpr int kExponentBias = kDouble ? 1023 : 127;
constexpr Real kLn2 = static_cast<Real>(0.6931471805599453);
constexpr Real kLog2E = static_cast<Real>(1.4426950408889634);
// Adding this rounds a small number to an integer, and leaves it in the low bits.
constexpr Real kRounder = static_cast<Real>(Bits{3} << (kMantissaBits - 1));

// Highest coefficient first. Odd and even terms run as two Horner chains of half the length.
template <class... Coefficient>
SOFTROOT_INLINE Strip polynomial(const Strip& x, Coefficient... coefficient) {
  const Real c[] = {static_cast<Real>(coefficient)...};
  constexpr int kSize = sizeof...(coefficient);
  const Strip square = x * x;
  Strip chains[] = {Strip::all(c[0]), Strip::all(c[1])};
  SOFTROOT_UNROLL
  for (int i = 2; i < kSize; ++i) chains[i % 2] = chains[i % 2] * square + c[i];
  return chains[kSize % 2] * x + chains[1 - kSize % 2];
}

// For x >= 0. Zero gives about the smallest exponent, not minus infinity.
SOFTROOT_INLINE Strip log2(const Strip& x) {
  // Measured from sqrt(1/2), the exponent leaves a mantissa between that and sqrt(2).
  const BitsVec pivot = bits_of(splat(static_cast<Real>(0.7071067811865476)));
  Strip t, exponent;
  SOFTROOT_EACH(u) {
    const BitsVec shifted = bits_of(x[u]) + (bits_of(splat(1)) - pivot);
    const Vec mantissa = from_bits((shifted & ((Bits{1} << kMantissaBits) - 1)) + pivot);
    t[u] = (mantissa - 1) / (mantissa + 1);
    exponent[u] =
        from_bits(shifted >> kMantissaBits | bits_of(splat(kRounder))) - (kRounder + kExponentBias);
  }
  // log2((1 + t) / (1 - t)), for |t| <= 0.172.
  if constexpr (kDouble) {
    return exponent + t * polynomial(t * t, 0.24293824606326321, 0.26144245557136551,
                                     0.32061644212448458, 0.41219840130684338, 0.5770780172508729,
                                     0.96179669392432453, 2.8853900817779273);
  } else {
    return exponent + t * polynomial(t * t, 0.43173788074140873, 0.57671444388091974,
                                     0.96179884534733841, 2.8853900797953286);
  }
}

// Exactly 0 below the normal range, and still finite above it.
SOFTROOT_INLINE Strip exp2(const Strip& x) {
  Strip r, whole_power;
  SOFTROOT_EACH(u) {
    const Vec bounded = min(max(x[u], splat(-kExponentBias)), splat(kExponentBias));
    const Vec rounded = bounded + (kRounder + kExponentBias);
    r[u] = bounded - (rounded - (kRounder + kExponentBias));
    whole_power[u] = from_bits(bits_of(rounded) << kMantissaBits);
  }
  if constexpr (kDouble) {
    return whole_power * polynomial(r, 7.0709778665081386e-9, 1.0205905413765596e-7,
                                    1.3215451633221434e-6, 1.5252672924850736e-5,
                                    0.00015403530424776528, 0.0013333558200794593,
                                    0.0096181291076186656, 0.055504108664651672,
                                    0.24022650695910076, 0.69314718055994616, 1.0);
  } else {
    return whole_power * polynomial(r, 0.0001545316294512069, 0.0013390863364671234,
                                    0.0096180825572778515, 0.055503571142190778,
                                    0.24022650760568127, 0.69314718802622878, 1.0);
  }
}

SOFTROOT_INLINE Strip log(const Strip& x) { return log2(x) * kLn2; }
SOFTROOT_INLINE Strip exp(const Strip& x) { return exp2(x * kLog2E); }

// For x >= 0. The second term puts back what rounding 1 + x lost.
SOFTROOT_INLINE Strip log1p(const Strip& x) {
  const Strip rounded = x + 1;
  return log(rounded) + (x - (rounded - 1)) / rounded;
}

struct FirstPower {
  SOFTROOT_INLINE Strip operator()(const Strip& x) const { return x; }
};

struct WholePower {
  unsigned exponent;

  SOFTROOT_INLINE Strip operator()(const Strip& x) const {
    Strip result = x;
    for (int bit = 30 - __builtin_clz(exponent); bit >= 0; --bit) {
      result = result * result;
      if (exponent >> bit & 1) result = result * x;
    }
    return result;
  }
};

struct SquareRoot {
  SOFTROOT_INLINE Strip operator()(const Strip& x) const { return sqrt(x); }
};

struct AnyPower {
  Real exponent;

  SOFTROOT_INLINE Strip operator()(const Strip& x) const { return exp2(logarithm(x)); }

  SOFTROOT_INLINE Strip logarithm(const Strip& x) const {
    return where_above(x, {}, log2(x) * exponent, Strip::all(-kHuge));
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
