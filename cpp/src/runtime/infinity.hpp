// A short name for infinity.
#pragma once

#include <limits>

namespace softroot {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace softroot
