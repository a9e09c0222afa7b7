// What every model shares: threads, seeds, progress, cancelling and errors.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>

namespace softroot {

using Index = std::int64_t;

struct Progress {
  const char* stage = "";
  Index done = 0;
  Index total = 0;  // An upper bound: a stage may end early.
};

// Called on the calling thread, about twenty times a second. Return false to cancel.
using ProgressCallback = std::function<bool(const Progress&)>;

struct RunOptions {
  // 0 means OpenMP's current limit. The thread count never changes a result.
  int n_threads = 0;
  // The same seed gives the same bits on one instruction set. Without one, fits differ.
  std::optional<std::uint64_t> seed;
  ProgressCallback progress;
};

// Thrown when the progress callback returns false.
struct Cancelled : std::runtime_error {
  Cancelled() : std::runtime_error("cancelled by the progress callback") {}
};

// Thrown, before any work is done, by a job that cannot fit in memory.
class TooLarge : public std::bad_alloc {
 public:
  explicit TooLarge(const std::string& message) : message_(message) {}
  const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // Copies without throwing, unlike a string.
};

// Each option enum has a `names` overload beside it: its spellings in Python and in messages.
template <class Enum>
const char* name_of(Enum value) {
  return names(value).at(static_cast<std::size_t>(value));
}

struct Config {
  std::string version;
  std::string compiler;
  std::string eigen;
  std::string isa;       // The kernels in use: "baseline", "avx2", "avx512" or "neon".
  std::string best_isa;  // The best on this processor; SOFTROOT_ISA may have lowered `isa`.
  bool openmp = false;
  int max_threads = 1;
};

Config config();

// Call before fork(): with libgomp a child hangs if the parent's worker threads are alive.
void release_threads();

}  // namespace softroot
