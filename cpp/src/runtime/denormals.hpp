#pragma once

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace softroot {

// While it lives, this thread rounds denormal results to zero. Memberships near m = 1 underflow
// all the time, and many x86 processors take a hundred cycles over each denormal.
class FlushDenormals {
#if defined(__x86_64__)
 public:
  FlushDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON); }
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace softroot
