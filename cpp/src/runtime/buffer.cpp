#include "runtime/buffer.hpp"

#include <new>
#include <utility>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace softroot {
namespace {

constexpr std::size_t kHugePage = 2 << 20;
constexpr std::size_t kLargestKeptScratch = 16 << 20;

std::align_val_t alignment_for(std::size_t bytes) {
  return std::align_val_t{bytes >= 2 * kHugePage ? kHugePage : 64};
}

thread_local Buffer spare_scratch;

}  // namespace

Buffer::Buffer(std::size_t bytes)
    : memory_(::operator new(bytes, alignment_for(bytes)), Release{bytes}) {
#ifdef __linux__
  // The first touch of small pages can cost more than a whole pass over them.
  if (bytes >= 2 * kHugePage) madvise(memory_.get(), bytes, MADV_HUGEPAGE);
#endif
}

void Buffer::Release::operator()(void* memory) const {
  ::operator delete(memory, alignment_for(bytes));
}

Scratch::Scratch(std::size_t bytes)
    : buffer_(spare_scratch.size() >= bytes ? std::move(spare_scratch) : Buffer(bytes)) {}

Scratch::~Scratch() {
  if (buffer_.size() > spare_scratch.size() && buffer_.size() <= kLargestKeptScratch) {
    spare_scratch = std::move(buffer_);
  }
}

}  // namespace softroot
