#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/thread_pool.hpp"
#include "gpu/cuda.hpp"

namespace corr::gpu {

/// A rectangle of GPU memory. In a ring buffer its rows are packed.
struct DeviceRectangle {
  void* start = nullptr;
  Index rows = 0;
  Index row_bytes = 0;
  Index pitch_bytes = row_bytes;

  [[nodiscard]] Index bytes() const { return rows * row_bytes; }
};

/// The only pinned memory that corr has. Each copy thread owns a share of it, a stream and two buffers, and fills one
/// buffer while the other crosses the bus:
///
///     thread   | fill A | fill B | fill A | fill B |
///     bus               | A |    | B |    | A |
///
/// One thread copies far slower than the bus, so it takes many threads to fill it.
class StagingRing {
 public:
  /// One share for each of the pool's workers, which touch the pages first and so place them on their NUMA node.
  StagingRing(Index bytes, ThreadPool& pool);
  ~StagingRing();

  [[nodiscard]] Index bytes() const { return bytes_; }
  [[nodiscard]] int workers() const { return static_cast<int>(shares_.size()); }
  [[nodiscard]] Index buffer_bytes() const { return bytes_ / (2 * workers()); }
  [[nodiscard]] cudaStream_t stream(int worker) const { return shares_[worker].stream.get(); }
  /// Where transfers are recorded from now on; null for nowhere.
  void set_clock(const GpuClock* clock) { clock_ = clock; }

  /// Has `fill` write a buffer, and starts its upload. Later work on `consumer`, if any, waits for it.
  void upload(int worker, const DeviceRectangle& to, const std::function<void(void*)>& fill, cudaStream_t consumer);

  /// The same in two steps, for a filler that learns only by filling where the bytes go.
  void* next_buffer(int worker) { return idle_buffer(worker).data; }
  void send(int worker, const DeviceRectangle& to, cudaStream_t consumer);

  /// Downloads the rectangles one after another into a buffer, which stays valid until the worker's next transfer.
  /// Each must start aligned for its elements, so the widest come first.
  const std::byte* download(int worker, std::span<const DeviceRectangle> from);

  /// One small value, after the worker's earlier work. It is bookkeeping, and is not recorded as a download.
  template <class T>
  T fetch(int worker, const T* from) {
    return *static_cast<const T*>(fetch_bytes(worker, from, sizeof(T)));
  }

  /// Waits for all transfers, and records them.
  void drain();
  /// The same while unwinding.
  void abandon() noexcept;

 private:
  struct Buffer {
    std::byte* data = nullptr;
    StreamTimer transfer;
  };
  struct Share {
    Stream stream = make_stream();
    std::array<Buffer, 2> buffers;
    int turn = 0;
  };

  Buffer& idle_buffer(int worker);
  const void* fetch_bytes(int worker, const void* from, Index bytes);

  Index bytes_;
  std::shared_ptr<void> pages_;
  std::unique_ptr<void, Destroyer<cudaHostUnregister>> pinned_;
  std::vector<Share> shares_;
  const GpuClock* clock_ = nullptr;
};

/// Starts a copy between a packed or pitched host rectangle and a GPU one.
void start_copy(const DeviceRectangle& device, const void* host, Index host_pitch_bytes, cudaMemcpyKind direction,
                cudaStream_t stream);

}  // namespace corr::gpu
