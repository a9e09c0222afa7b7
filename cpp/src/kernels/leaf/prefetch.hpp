// Spreads the loading of the next tile over the arithmetic on this one. The processor's own
// prefetcher runs only while data is being read, which is a small part of a tile's time.
#pragma once

#include "kernels/leaf/simd.hpp"

namespace softroot {
namespace {

class Prefetcher {
 public:
  static void aim(const void* begin, Index bytes) {
    pending() = {static_cast<const char*>(begin), static_cast<const char*>(begin) + bytes};
  }

  SOFTROOT_INLINE Prefetcher() : range_(pending()) {}
  SOFTROOT_INLINE ~Prefetcher() { pending() = range_; }

  SOFTROOT_INLINE void step() {
    if (range_.next >= range_.end) return;
    __builtin_prefetch(range_.next, 0, 2);
    range_.next += 64;
  }

 private:
  struct Range {
    const char* next;
    const char* end;
  };

  static SOFTROOT_INLINE Range& pending() {
    static thread_local Range range{};
    return range;
  }

  Range range_;
};

}  // namespace
}  // namespace softroot
