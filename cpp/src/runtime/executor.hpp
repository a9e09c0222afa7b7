#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "softroot/common.hpp"

namespace softroot {

// The threads, progress and cancelling of one public call. All OpenMP is behind this class.
class Executor {
 public:
  explicit Executor(const RunOptions& options);

  int n_threads() const { return n_threads_; }

  // Runs body(task, worker) for each task in [0, n_tasks), with worker < n_threads(). Tasks go to
  // whichever thread is free, so results must be kept by task and combined in task order. Inside
  // another loop, or with `threaded` false (small work), it runs on this thread as worker 0.
  // The first exception stops the loop and is rethrown here.
  void for_each(Index n_tasks, const std::function<void(Index, int)>& body, bool threaded = true);

  // Throws Cancelled once the user has asked to stop. Costs a clock read; call it from any thread
  // at least every tenth of a second. for_each calls it between tasks.
  void checkpoint();

  // Starts a stage of the progress report. Ignored inside a threaded loop.
  void begin_stage(const char* stage, Index total);
  void advance(Index steps = 1) { done_.fetch_add(steps, std::memory_order_relaxed); }

 private:
  using Clock = std::chrono::steady_clock;

  bool resting() const;
  void run_threaded(Index n_tasks, const std::function<void(Index, int)>& body);

  int n_threads_;
  ProgressCallback callback_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_report_{};
  Clock::time_point rest_until_{};
  const char* stage_ = "preparing";
  Index total_ = 0;
  std::atomic<Index> done_{0};
  std::atomic<bool> stopping_{false};
  bool in_threaded_loop_ = false;
};

int max_threads();

}  // namespace softroot
