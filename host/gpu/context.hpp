#pragma once

#include <corr/input.hpp>
#include <deque>
#include <optional>

#include "core/thread_pool.hpp"
#include "gpu/cublas.hpp"
#include "gpu/cuda.hpp"
#include "gpu/direct_transfers.hpp"
#include "gpu/staging_ring.hpp"

namespace corr::gpu {

/// What one GPU's jobs share. The GPU must be current when it is made and destroyed.
struct Context {
  int device = 0;
  int multiprocessors = 0;
  /// Panels are prepared on one stream while tiles are computed on the other.
  Stream prepare_stream = make_stream();
  Stream tile_stream = make_stream();
  /// For small kernels whose answer the host waits for.
  Stream probe_stream = make_stream();
  Stream summary_stream = make_stream();
  DirectTransfers direct_uploads{};
  DirectTransfers direct_downloads{};
  GpuClock clock{};
  Event callers_work = make_event();
  StreamTimer prepare_timer{};
  /// One for each tile buffer.
  std::deque<StreamTimer> tile_timers{};
  std::optional<ThreadPool> copy_threads{};
  /// These two wait for the prepare stream and the tile stream, so that the copy threads can go on.
  ThreadPool prepare_thread{1};
  ThreadPool tile_thread{1};
  ThreadPool calling_thread{0};
  std::optional<StagingRing> ring{};
  /// On the tile stream; started by the first job that needs it.
  std::unique_ptr<Cublas> cublas{};

  /// Makes both streams wait for what the caller has queued on the view's stream. Throws UsageError if the view is not
  /// in this GPU's memory.
  void await_caller(const Input& view, std::string_view name);

  /// `helper`, unless the job's `pool` is the calling thread, which then does all the work.
  ThreadPool& helper_of(const ThreadPool& pool, ThreadPool& helper) {
    return &pool == &calling_thread ? calling_thread : helper;
  }
  /// Waits for all that is queued, while unwinding: it may still touch the caller's memory and ours.
  void abandon() noexcept;
};

}  // namespace corr::gpu
