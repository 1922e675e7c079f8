#include "core/thread_pool.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <corr/error.hpp>
#include <exception>
#include <system_error>
#include <utility>

#include "core/heartbeat.hpp"
#include "core/memory_meter.hpp"
#include "core/precondition.hpp"

namespace corr {
namespace {

/// The pool whose worker this thread is, if any.
thread_local const ThreadPool* pool_of_thread = nullptr;

/// Waking a sleeping thread takes about as long as a small task, so a waiter first spins for that long.
template <class Predicate>
bool spin_until(Predicate ready) {
  const auto limit = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (!ready()) {
    if (std::chrono::steady_clock::now() > limit) return false;
    std::this_thread::yield();
  }
  return true;
}

void confine_to(const std::vector<int>& cpus) {
  if (cpus.empty()) return;
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int cpu : cpus) CPU_SET(cpu, &set);
  sched_setaffinity(0, sizeof set, &set);
}

}  // namespace

struct Completion::State {
  std::atomic<Index> batches = 0;
  std::atomic<bool> cancelled = false;
  std::mutex mutex;
  std::condition_variable finished;
  std::exception_ptr error;
};

Completion::Completion() : state_(std::make_shared<State>()) {}

bool Completion::done() const { return state_->batches == 0; }

bool Completion::cancelled() const {
  // A task that polls may be running on the caller's own thread, where nothing else can keep the heartbeat going.
  if (pool_of_thread == nullptr && !done()) attempt(Heartbeat::beat);
  return state_->cancelled.load(std::memory_order_relaxed);
}

void Completion::cancel() const { state_->cancelled = true; }

bool Completion::wait_for(std::chrono::milliseconds limit) const {
  if (done() || spin_until([this] { return done(); })) return true;
  std::unique_lock lock(state_->mutex);
  return state_->finished.wait_for(lock, limit, [this] { return done(); });
}

void Completion::get() const {
  // A request to stop becomes the tasks' error, so that it too is thrown only once none of them is running.
  do {
    attempt(Heartbeat::beat);
  } while (!wait_for(Heartbeat::interval));
  if (state_->error) std::rethrow_exception(state_->error);
}

void Completion::abandon() const noexcept {
  cancel();
  while (!wait_for(std::chrono::hours(1))) continue;
}

void Completion::attempt(const std::function<void()>& work) const noexcept {
  if (state_->cancelled.load(std::memory_order_relaxed)) return;
  try {
    work();
  } catch (...) {
    const std::lock_guard lock(state_->mutex);
    if (!state_->error) state_->error = std::current_exception();
    cancel();
  }
}

void Completion::finish_batch() const noexcept {
  if (--state_->batches > 0) return;
  const std::lock_guard lock(state_->mutex);
  state_->finished.notify_all();
}

struct ThreadPool::Batch {
  Batch(Completion owner, Index tasks, Task body, std::function<void()> after)
      : completion(std::move(owner)), count(tasks), task(std::move(body)), then(std::move(after)), unfinished(tasks) {}

  Completion completion;
  Index count;
  Task task;
  std::function<void()> then;
  std::shared_ptr<MemoryMeter> meter = MemoryMeter::current();
  Index next = 0;
  std::atomic<Index> unfinished;
};

ThreadPool::ThreadPool(int threads, std::vector<int> cpus) : thread_count_(threads), cpus_(std::move(cpus)) {}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::spawn(const Completion& completion, Index count, Task task, std::function<void()> then) {
  if (count == 0) {
    count = 1;
    task = [](Index, int) {};
  }
  const auto batch = std::make_shared<Batch>(completion, count, std::move(task), std::move(then));
  if (thread_count_ == 0) {
    ++completion.state_->batches;
    for (Index index = 0; index < count; ++index) {
      completion.attempt(Heartbeat::beat);
      run(*batch, index, 0);
    }
    return;
  }
  {
    const std::lock_guard lock(mutex_);
    try {
      while (std::ssize(threads_) < thread_count_) {
        threads_.emplace_back(&ThreadPool::work, this, static_cast<int>(threads_.size()));
      }
    } catch (const std::system_error& error) {
      throw Error(fmt::format("cannot start {} threads: {}; ask for fewer with {}", thread_count_, error.what(),
                              mention("threads")));
    }
    queue_.push_back(batch);
    ++completion.state_->batches;
    has_work_ = true;
  }
  count == 1 ? wake_.notify_one() : wake_.notify_all();
}

void ThreadPool::for_each(Index count, Task task) {
  precondition(pool_of_thread != this, "no task waits for its own pool");
  const Completion completion;
  spawn(completion, count, std::move(task));
  completion.get();
}

void ThreadPool::for_each(Index count, Index most_at_once, const Task& task) {
  precondition(pool_of_thread != this, "no task waits for its own pool");
  std::atomic<Index> next = 0;
  const Completion completion;
  spawn(completion, std::clamp<Index>(most_at_once, 1, workers()), [&](Index, int worker) {
    for (Index index = next++; index < count && !completion.cancelled(); index = next++) task(index, worker);
  });
  completion.get();
}

void ThreadPool::run(Batch& batch, Index index, int worker) {
  batch.completion.attempt([&] { batch.task(index, worker); });
  if (--batch.unfinished > 0) return;
  if (batch.then) batch.completion.attempt(batch.then);
  // What the tasks captured may refer to the waiter's objects, so it goes before the waiter is released.
  batch.task = nullptr;
  batch.then = nullptr;
  batch.completion.finish_batch();
}

void ThreadPool::work(int worker) {
  pool_of_thread = this;
  confine_to(cpus_);
  while (true) {
    spin_until([this] { return has_work_.load(std::memory_order_relaxed); });
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    if (queue_.empty()) return;
    const std::shared_ptr<Batch> batch = queue_.front();
    const Index index = batch->next++;
    if (batch->next == batch->count) queue_.pop_front();
    has_work_ = !queue_.empty();
    lock.unlock();
    const MemoryMeter::Scope metered(batch->meter);
    run(*batch, index, worker);
  }
}

}  // namespace corr
