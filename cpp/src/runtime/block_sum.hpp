// The one way to add up the work of many threads.
#pragma once

#include <functional>
#include <vector>

#include "runtime/executor.hpp"

namespace softroot {

// Runs body(block, worker, sums) for each block, on `size` sums of its own that start at zero, and
// adds them in the order of the blocks. If the number of blocks depends on the job alone, the
// threads never change a bit of the total.
std::vector<double> sum_blocks(Executor& executor, Index n_blocks, Index size,
                               const std::function<void(Index, int, double*)>& body);

}  // namespace softroot
