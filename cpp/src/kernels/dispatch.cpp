#include "kernels/kernels.hpp"
#include "runtime/isa.hpp"

namespace softroot {

// Each is kernel_table.cpp, compiled with other flags.
const Kernels& kernels_baseline_float();
const Kernels& kernels_baseline_double();
const Kernels& kernels_avx2_float();
const Kernels& kernels_avx2_double();
const Kernels& kernels_avx512_float();
const Kernels& kernels_avx512_double();

const Kernels& kernels_for(Dtype dtype) {
  const bool single = dtype == Dtype::f32;
#ifdef SOFTROOT_X86_KERNELS
  if (active_isa() == Isa::avx512) return single ? kernels_avx512_float() : kernels_avx512_double();
  if (active_isa() == Isa::avx2) return single ? kernels_avx2_float() : kernels_avx2_double();
#endif
  return single ? kernels_baseline_float() : kernels_baseline_double();
}

}  // namespace softroot
