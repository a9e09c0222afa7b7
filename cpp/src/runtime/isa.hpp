#pragma once

namespace softroot {

enum class Isa { baseline, avx2, avx512 };

// The best level that this processor runs, lowered by SOFTROOT_ISA. Decided once.
Isa active_isa();

}  // namespace softroot
