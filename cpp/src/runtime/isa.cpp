#include "runtime/isa.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cstdlib>
#include <string_view>

#ifdef SOFTROOT_X86_KERNELS
#include <cpuid.h>
#endif

#include "runtime/checks.hpp"
#include "runtime/executor.hpp"

namespace softroot {
namespace {

#if defined(__aarch64__)
constexpr std::array kIsaNames{"neon", "avx2", "avx512"};
#else
constexpr std::array kIsaNames{"baseline", "avx2", "avx512"};
#endif

Isa best_isa() {
#ifdef SOFTROOT_X86_KERNELS
  // Asked directly, since __builtin_cpu_supports needs a runtime that Clang on Windows lacks.
  const auto has = [](unsigned found, unsigned wanted) { return (found & wanted) == wanted; };
  unsigned a = 0, b = 0, c = 0, d = 0, saved_by_os = 0;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !has(c, bit_OSXSAVE | bit_AVX | bit_FMA))
    return Isa::baseline;
  __asm__ volatile("xgetbv" : "=a"(saved_by_os), "=d"(d) : "c"(0));
  constexpr unsigned kYmmRegisters = 0x06, kZmmRegisters = 0xe6;
  if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || !has(b, bit_AVX2) ||
      !has(saved_by_os, kYmmRegisters)) {
    return Isa::baseline;
  }
  const bool avx512 = has(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512VL | bit_AVX512BW);
  return avx512 && has(saved_by_os, kZmmRegisters) ? Isa::avx512 : Isa::avx2;
#else
  return Isa::baseline;
#endif
}

Isa highest_allowed() {
  const char* setting = std::getenv("SOFTROOT_ISA");
  const std::string_view name = setting ? setting : "";
  if (name.empty() || name == "avx512") return Isa::avx512;
  if (name == "avx2") return Isa::avx2;
  if (name == "baseline" || name == kIsaNames[0]) return Isa::baseline;
  refuse("SOFTROOT_ISA must be 'baseline', 'avx2' or 'avx512', got '", name, "'.");
}

}  // namespace

Isa active_isa() {
  static const Isa isa = std::min(best_isa(), highest_allowed());
  return isa;
}

Config config() {
  Config found;
  found.version = SOFTROOT_VERSION;
#if defined(__clang__)
  found.compiler = text("Clang ", __clang_major__, ".", __clang_minor__);
#elif defined(__GNUC__)
  found.compiler = text("GCC ", __GNUC__, ".", __GNUC_MINOR__);
#else
  found.compiler = text("MSVC ", _MSC_VER);
#endif
  found.eigen = text(EIGEN_WORLD_VERSION, ".", EIGEN_MAJOR_VERSION, ".", EIGEN_MINOR_VERSION);
  found.isa = kIsaNames[static_cast<int>(active_isa())];
  found.best_isa = kIsaNames[static_cast<int>(best_isa())];
#ifdef _OPENMP
  found.openmp = true;
#endif
  found.max_threads = max_threads();
  return found;
}

}  // namespace softroot
