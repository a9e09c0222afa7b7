// Spreads the loading of the next tile over the arithmetic on this one. The processor's own
// prefetcher runs only while data is being read, which is a small part of a tile's time.
#pragma once

#include "kernels/leaf/simd.hpp"

namespace softroot {
namespace {

class Prefetcher {
 public:
  static void aim(const void* begin, Index bytes, Index k) {
    // Many clusters mean many steps for each byte. A line at every one would outrun the memory.
    const Index stride = k <= 12 ? 64 : 1 + 64 * 12 / k;
    pending() = {static_cast<const char*>(begin), static_cast<const char*>(begin) + bytes, stride};
  }

  SOFTROOT_INLINE Prefetcher() : range_(pending()) {}
  SOFTROOT_INLINE ~Prefetcher() { pending() = range_; }

  SOFTROOT_INLINE void step() {
    if (range_.next >= range_.end) return;
    __builtin_prefetch(range_.next, 0, 3);
    range_.next += range_.stride;
  }

 private:
  struct Range {
    const char* next;
    const char* end;
    Index stride;
  };

  static SOFTROOT_INLINE Range& pending() {
    static thread_local Range range{};
    return range;
  }

  Range range_;
};

}  // namespace
}  // namespace softroot
