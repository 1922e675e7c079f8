#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <corr/matrix.hpp>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace corr {

/// A shared handle on a set of tasks. It is done when none is left; after a failure the rest are skipped.
class Completion {
 public:
  Completion();

  [[nodiscard]] bool done() const;
  /// True if done in time. Does not throw a task's error.
  [[nodiscard]] bool wait_for(std::chrono::milliseconds limit) const;
  /// Waits, keeping up this thread's Heartbeat, then throws the first error of a task, or Interrupted.
  void get() const;
  /// Skips the tasks that have not begun.
  void cancel() const;
  /// Cancels and waits for the running tasks, for use while unwinding.
  void abandon() const noexcept;
  /// For a long task to poll.
  [[nodiscard]] bool cancelled() const;

 private:
  friend class ThreadPool;
  struct State;
  void attempt(const std::function<void()>& work) const noexcept;
  void finish_batch() const noexcept;

  std::shared_ptr<State> state_;
};

/// Runs batches of tasks, first in, first out. Threads start on first use.
class ThreadPool {
 public:
  /// `worker` is below workers(), and no two running tasks of the pool share one.
  using Task = std::function<void(Index index, int worker)>;

  /// With 0 threads, tasks run at once on the thread that spawns them. `cpus`, if any, confines the threads.
  explicit ThreadPool(int threads, std::vector<int> cpus = {});
  ~ThreadPool();

  [[nodiscard]] int workers() const { return std::max(thread_count_, 1); }

  /// Adds task(0..count-1) to `completion`, and after the last of them `then`. Both may spawn more into it.
  void spawn(const Completion& completion, Index count, Task task, std::function<void()> then = {});

  /// Spawns and waits. A task of this pool must not call it.
  void for_each(Index count, Task task);
  /// The same with only so many tasks running at once, which bounds their memory whatever the pool's size.
  void for_each(Index count, Index most_at_once, const Task& task);

 private:
  struct Batch;
  void work(int worker);
  static void run(Batch& batch, Index index, int worker);

  int thread_count_;
  std::vector<int> cpus_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::shared_ptr<Batch>> queue_;
  std::atomic<bool> has_work_ = false;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace corr
