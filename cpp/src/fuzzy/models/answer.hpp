// A block's side of a Source.
#pragma once

#include "runtime/executor.hpp"
#include "softroot/source.hpp"

namespace softroot::fuzzy {

Tally answer(const Request& request, const Points& block, Executor& executor);

}  // namespace softroot::fuzzy
