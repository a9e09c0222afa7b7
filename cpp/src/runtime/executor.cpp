#include "runtime/executor.hpp"

#include <algorithm>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif
#ifndef _WIN32
#include <dlfcn.h>
#include <unistd.h>
#endif

#include "runtime/checks.hpp"

namespace softroot {

using namespace std::chrono_literals;

#if defined(_OPENMP) && !defined(_WIN32)

// Whether the loaded runtime is LLVM's or Intel's, which also stand in for libgomp under its name.
// Neither can be paused safely, and scikit-learn turns their own fork handler off.
static bool runtime_is_llvm() {
#ifdef __clang__
  return true;  // Clang's code runs on no other.
#else
  static const bool found = dlsym(RTLD_DEFAULT, "__kmpc_fork_call") != nullptr;
  return found;
#endif
}

// LLVM's threads belong to the first process that asks, so its children stay on one thread.
static bool threads_are_usable() {
  static const pid_t owner = getpid();
  return !runtime_is_llvm() || getpid() == owner;
}

void release_threads() {
  // Asking makes the parent the owner, even if only another library has started the threads.
  threads_are_usable();
#ifndef __clang__
  if (!runtime_is_llvm()) omp_pause_resource_all(omp_pause_soft);
#endif
}

#else

static bool threads_are_usable() { return true; }
void release_threads() {}

#endif

int max_threads() {
#ifdef _OPENMP
  // Read at each call, so that threadpoolctl's limits hold.
  if (threads_are_usable()) return omp_get_max_threads();
#endif
  return 1;
}

Executor::Executor(const RunOptions& options) : callback_(options.progress) {
  require(options.n_threads >= 0, "n_threads", options.n_threads, "positive, or 0 for all");
  // Far more threads than cores gain nothing, and libgomp aborts when it cannot start one.
  static const int most = 4 * static_cast<int>(std::max(1u, std::thread::hardware_concurrency()));
  n_threads_ = options.n_threads > 0 ? std::min(options.n_threads, most) : max_threads();
  if (!threads_are_usable()) n_threads_ = 1;
}

void Executor::checkpoint() {
  if (callback_ && std::this_thread::get_id() == caller_ && !stopping_) {
    if (const auto now = Clock::now(); now >= next_report_) {
      next_report_ = now + 50ms;
      if (!callback_({stage_, std::min(done_.load(), total_), total_})) stopping_ = true;
    }
  }
  if (stopping_) throw Cancelled();
}

void Executor::begin_stage(const char* stage, Index total) {
  if (in_threaded_loop_) return;
  stage_ = stage;
  total_ = total;
  done_ = 0;
}

void Executor::for_each(Index n_tasks, const std::function<void(Index, int)>& body, bool threaded) {
  threaded &= n_threads_ > 1 && !in_threaded_loop_;
  for (Index task = 0; task < n_tasks; ++task) {
    if (threaded && task + 1 < n_tasks && !resting()) {
      return run_threaded(n_tasks - task,
                          [&](Index later, int worker) { body(task + later, worker); });
    }
    checkpoint();
    body(task, 0);
  }
}

// After a matrix product, BLAS threads spin on the other cores for a while. Each short loop then
// waits milliseconds for a worker to be scheduled, and the caller is better off alone.
bool Executor::resting() const { return Clock::now() < rest_until_; }

void Executor::run_threaded(Index n_tasks, const std::function<void(Index, int)>& body) {
  std::atomic<Index> next_task{0}, n_finished{0};
  std::atomic<int> next_worker{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  in_threaded_loop_ = true;
  const auto start = Clock::now();
  std::atomic<Clock::rep> busy{0};

#ifdef _OPENMP
#pragma omp parallel num_threads(static_cast<int>(std::min<Index>(n_threads_, n_tasks)))
#endif
  try {
    const int worker = next_worker++;
    for (Index task; (task = next_task++) < n_tasks; ++n_finished) {
      checkpoint();
      const auto began = Clock::now();
      body(task, worker);
      busy += (Clock::now() - began).count();
    }
    // Only the calling thread can hear a request to stop, so it must not block at the barrier.
    if (callback_ && std::this_thread::get_id() == caller_) {
      for (const auto idle_since = Clock::now(); n_finished < n_tasks; checkpoint()) {
        const auto idle = Clock::now() - idle_since;
        if (idle > 2ms) std::this_thread::sleep_for(std::min<Clock::duration>(idle / 16, 20ms));
        if (idle > 50us) std::this_thread::yield();
      }
    }
  } catch (...) {
    if (!failed.exchange(true)) failure = std::current_exception();
    stopping_ = true;
  }

  in_threaded_loop_ = false;
  const auto end = Clock::now();
  const auto lost = end - start - Clock::duration(busy);  // Against doing it all on one thread.
  if (lost > 500us) rest_until_ = end + std::min<Clock::duration>(8 * lost, 50ms);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace softroot
