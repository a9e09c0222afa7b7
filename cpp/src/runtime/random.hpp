#pragma once

#include <cmath>
#include <cstdint>
#include <random>
#include <utility>

#include "softroot/common.hpp"

namespace softroot {

// SplitMix64 with its own distributions: the standard library's differ between platforms.
class Random {
 public:
  // Streams of one seed are independent, so each restart can have its own on any thread.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(mix(mix(seed + kStep) ^ (stream * kStep))) {}

  std::uint64_t bits() { return mix(state_ += kStep); }

  // On [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  // On 0, ..., count - 1.
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  template <class Sequence>
  void shuffle(Sequence& items) {
    for (auto i = static_cast<Index>(items.size()); i > 1; --i) {
      std::swap(items[i - 1], items[below(i)]);
    }
  }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15;

  static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
};

inline std::uint64_t seed_of(const RunOptions& options) {
  if (options.seed) return *options.seed;
  std::random_device device;
  return std::uint64_t{device()} << 32 | device();
}

}  // namespace softroot
