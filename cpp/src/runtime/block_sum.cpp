#include "runtime/block_sum.hpp"

#include <algorithm>

#include "runtime/buffer.hpp"

namespace softroot {

std::vector<double> sum_blocks(Executor& executor, Index n_blocks, Index size,
                               const std::function<void(Index, int, double*)>& body) {
  // Well apart, or the processor's prefetcher would make neighbouring threads fight over them.
  constexpr Index kGap = 256;
  constexpr Index kSumsInTask = 4096;
  std::vector<double> total(size);
  if (n_blocks == 0) return total;
  if (n_blocks == 1) {
    executor.checkpoint();
    body(0, 0, total.data());
    return total;
  }

  // The first block adds straight into the total.
  const Index stride = (size + 7) / 8 * 8 + kGap;
  const Buffer parts((n_blocks - 1) * stride * sizeof(double));
  const auto part_of = [&](Index block) { return parts.data<double>() + (block - 1) * stride; };
  executor.for_each(n_blocks, [&](Index block, int worker) {
    if (block > 0) std::fill_n(part_of(block), size, 0.0);
    body(block, worker, block > 0 ? part_of(block) : total.data());
  });
  executor.for_each((size + kSumsInTask - 1) / kSumsInTask, [&](Index task, int) {
    const Index first = task * kSumsInTask, end = std::min(first + kSumsInTask, size);
    for (Index block = 1; block < n_blocks; ++block) {
      const double* part = part_of(block);
      for (Index i = first; i < end; ++i) total[i] += part[i];
    }
  });
  return total;
}

}  // namespace softroot
