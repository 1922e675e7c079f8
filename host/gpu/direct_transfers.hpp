#pragma once

#include <deque>

#include "gpu/cuda.hpp"

namespace corr::gpu {

/// Whether the bytes all lie in one pinned allocation, so that the GPU can copy them without the staging ring.
bool is_pinned(const void* start, Index bytes);

/// Copies in one direction between the GPU and the caller's pinned memory. They share a stream, so that the first one
/// has the whole bus and ends early. For the executor's thread, which may lend a timer to a waiter.
class DirectTransfers {
 public:
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  /// One for each slot or tile buffer.
  StreamTimer& timer(Index index);
  /// Makes later copies wait for all that is queued on `producer`.
  void wait_for(cudaStream_t producer) const;
  /// Waits for all copies while unwinding.
  void abandon() noexcept;

 private:
  Stream stream_ = make_stream();
  Event produced_ = make_event();
  std::deque<StreamTimer> timers_;
};

}  // namespace corr::gpu
