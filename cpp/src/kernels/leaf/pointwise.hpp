// Small loops over the points of a tile, from which geometries are composed.
#pragma once

#include "kernels/leaf/math.hpp"

namespace softroot {
namespace {

template <class Body>
SOFTROOT_INLINE void for_vectors(int count, const Body& body) {
  for (int lane = 0; lane < count; lane += kStep) {
    SOFTROOT_UNROLL
    for (int u = 0; u < kUnroll; ++u) body(lane + u * kLanes);
  }
}

void argmax(const Row* rows, Index k, int count, std::int32_t* out) {
  Row winners;
  for_vectors(count, [&](int lane) {
    Vec best = read(rows[0], lane), winner{}, index{};
    for (Index j = 1; j < k; ++j) {
      const Vec value = read(rows[j], lane);
      index += 1;
      winner = value > best ? index : winner;
      best = max(value, best);
    }
    write(winners, lane, winner);
  });
  for (int i = 0; i < count; ++i) out[i] = static_cast<std::int32_t>(lanes(winners)[i]);
}

double largest_change(const Row* a, const Row* b, Index k, const Row& weight, int count) {
  Vec largest{};
  for (int lane = 0; lane < count; lane += kLanes) {
    Vec change{};
    for (Index j = 0; j < k; ++j) change = max(abs(read(a[j], lane) - read(b[j], lane)), change);
    largest = max(read(weight, lane) > 0 ? change : Vec{}, largest);
  }
  return -least_lane(-largest);
}

void fill_missing(Row* x, Index d, double filler, int count, Row& n_observed, Row* observed) {
  for_vectors(count, [&](int lane) {
    Vec total{};
    for (Index f = 0; f < d; ++f) {
      const Vec value = read(x[f], lane), present = value == value ? splat(1) : Vec{};
      write(x[f], lane, value == value ? value : splat(static_cast<Real>(filler)));
      if (observed) write(observed[f], lane, present);
      total += present;
    }
    write(n_observed, lane, total);
  });
}

namespace pointwise {

// Saturates, where a plain conversion of a huge double to float is undefined.
SOFTROOT_INLINE Vec constant(double value) {
  return splat(value > kHuge ? kHuge : value < -kHuge ? -kHuge : static_cast<Real>(value));
}

void fill(double value, int count, Row& out) {
  const Vec v = constant(value);
  for_vectors(count, [&](int lane) { write(out, lane, v); });
}

void affine(const Row& in, double factor, double shift, int count, Row& out) {
  const Vec a = constant(factor), b = constant(shift);
  for_vectors(count, [&](int lane) { write(out, lane, a * read(in, lane) + b); });
}

void add_scaled(const Row& a, double factor, const Row& b, int count, Row& out) {
  const Vec f = constant(factor);
  for_vectors(count, [&](int lane) { write(out, lane, read(a, lane) + f * read(b, lane)); });
}

void clamp(const Row& in, double least, double greatest, int count, Row& out) {
  const Vec low = constant(least), high = constant(greatest);
  for_vectors(count, [&](int lane) { write(out, lane, min(max(read(in, lane), low), high)); });
}

void power(const Row& in, double exponent, int count, Row& out) {
  with_power(exponent, [&](const auto& raise) {
    for (int lane = 0; lane < count; lane += kStep) {
      Strip x;
      for (int u = 0; u < kUnroll; ++u) x[u] = read(in, lane + u * kLanes);
      raise(x);
      for (int u = 0; u < kUnroll; ++u) write(out, lane + u * kLanes, x[u]);
    }
  });
}

SOFTROOT_INLINE Vec times(Vec a, Vec b) { return a * b; }
SOFTROOT_INLINE Vec inverse_or_zero(Vec x) { return x == 0 ? Vec{} : 1 / x; }

template <Vec (*kFunction)(Vec)>
void unary(const Row& in, int count, Row& out) {
  for_vectors(count, [&](int lane) { write(out, lane, kFunction(read(in, lane))); });
}

template <Vec (*kFunction)(Vec, Vec)>
void binary(const Row& a, const Row& b, int count, Row& out) {
  for_vectors(count, [&](int lane) { write(out, lane, kFunction(read(a, lane), read(b, lane))); });
}

}  // namespace pointwise
}  // namespace
}  // namespace softroot
