#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <corr/matrix.hpp>
#include <memory>
#include <string_view>

#include "core/call_site.hpp"
#include "core/memory_meter.hpp"
#include "core/timeline.hpp"

struct CUctx_st;

// Checks and owners for the CUDA runtime.
namespace corr::gpu {

/// Throws GpuError, saying that `action` failed, why, and at which line.
void check(cudaError_t status, std::string_view action, CallSite site = CallSite::here());

/// A function of the driver's library, which is loaded when needed so that corr also runs without one.
void* driver_function(const char* name);

/// Makes a GPU current on this thread, and puts back whatever the caller had.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  CUctx_st* previous_ = nullptr;
};

template <auto Destroy>
struct Destroyer {
  template <class Handle>
  void operator()(Handle* handle) const {
    Destroy(handle);
  }
};

using Stream = std::unique_ptr<CUstream_st, Destroyer<cudaStreamDestroy>>;
using Event = std::unique_ptr<CUevent_st, Destroyer<cudaEventDestroy>>;

struct DeviceFree {
  void operator()(void* address) {
    cudaFree(address);
    charge = {};
  }
  MemoryCharge charge;
};
using DeviceMemory = std::unique_ptr<void, DeviceFree>;

/// It does not synchronize with the default stream.
Stream make_stream();
Event make_event();
/// Throws GpuFull.
DeviceMemory allocate_device(Index bytes);

/// Puts GPU events on a timeline's clock.
class GpuClock {
 public:
  /// `stream` must be idle.
  void start(Timeline& timeline, cudaStream_t stream);
  /// Both events must be complete.
  void record(Phase phase, double amount, cudaEvent_t begin, cudaEvent_t end) const;

 private:
  Event origin_ = make_event();
  mutable std::atomic<bool> origin_passed_ = false;
  Timeline* timeline_ = nullptr;
  double origin_ms_ = 0;
};

/// Times a stretch of a stream's work, and is the event of its completion.
class StreamTimer {
 public:
  void begin(cudaStream_t stream, Phase phase, double amount);
  /// Also throws the error of a launch that failed since begin().
  void end(cudaStream_t stream, CallSite site = CallSite::here());
  /// Makes a stream's later work wait for the stretch.
  void hold_back(cudaStream_t stream) const;
  /// Whether there is a stretch that has not been settled.
  [[nodiscard]] bool pending() const { return pending_; }
  /// Waits for the stretch, if there is one, and records it on the clock, if there is one.
  void settle(const GpuClock* clock, CallSite site = CallSite::here());
  void forget() { pending_ = false; }

 private:
  Event begin_ = make_event();
  Event end_ = make_event();
  Phase phase_ = Phase::multiply;
  double amount_ = 0;
  bool pending_ = false;
};

}  // namespace corr::gpu
