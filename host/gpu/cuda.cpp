#include "gpu/cuda.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <atomic>
#include <corr/error.hpp>
#include <utility>

#include "core/bytes.hpp"
#include "core/faults.hpp"
#include "model/gpu_device.hpp"

namespace corr::gpu {
namespace {

/// Found by the first DeviceScope, whose destructor must not fail.
std::atomic<decltype(&cuCtxSetCurrent)> set_context;

std::string_view remedy_for(cudaError_t status) {
  switch (status) {
    case cudaErrorNoKernelImageForDevice:
      return "build corr with this card's architecture in CUDAARCHS";
    case cudaErrorUnsupportedPtxVersion:
      return "update the driver";
    default:
      return "check it with nvidia-smi";
  }
}

}  // namespace

void check(cudaError_t status, std::string_view action, CallSite site) {
  if (status == cudaSuccess && faults::strikes()) status = cudaErrorUnknown;
  if (status == cudaSuccess) return;
  // CUDA keeps an error until it is read, and would report it again after the next launch.
  cudaGetLastError();
  throw GpuError(fmt::format("the GPU failed to {}: {} ({} at {}); {}, or use {}", action, cudaGetErrorString(status),
                             cudaGetErrorName(status), site.text(), remedy_for(status), mention("device", "cpu")));
}

void* driver_function(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_LAZY);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) throw GpuError(fmt::format("the NVIDIA driver lacks {}; install a newer one", name));
  return function;
}

// Through the driver, because cudaSetDevice would create a context on a GPU that the caller never used.
DeviceScope::DeviceScope(int device) {
  static const auto get = reinterpret_cast<decltype(&cuCtxGetCurrent)>(driver_function("cuCtxGetCurrent"));
  if (set_context == nullptr)
    set_context = reinterpret_cast<decltype(&cuCtxSetCurrent)>(driver_function("cuCtxSetCurrent"));
  get(&previous_);
  if (const cudaError_t status = cudaSetDevice(device); status != cudaSuccess) check(status, "start");
}

DeviceScope::~DeviceScope() { set_context.load()(previous_); }

Stream make_stream() {
  cudaStream_t handle = nullptr;
  const cudaError_t status = cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking);
  Stream stream(handle);
  check(status, "create a stream");
  return stream;
}

Event make_event() {
  cudaEvent_t handle = nullptr;
  const cudaError_t status = cudaEventCreate(&handle);
  Event event(handle);
  check(status, "create an event");
  return event;
}

DeviceMemory allocate_device(Index bytes) {
  void* address = nullptr;
  const cudaError_t status = cudaMalloc(&address, bytes);
  DeviceMemory memory(address);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw GpuFull(fmt::format("cannot allocate {} of GPU memory; free some, or set a lower {}", format_bytes(bytes),
                              mention("gpu_memory")),
                  bytes);
  }
  check(status, "allocate memory");
  memory.get_deleter().charge = MemoryCharge(bytes, Memory::gpu);
  return memory;
}

void GpuClock::start(Timeline& timeline, cudaStream_t stream) {
  timeline_ = &timeline;
  origin_passed_ = false;
  check(cudaEventRecord(origin_.get(), stream), "record an event");
  origin_ms_ = timeline.now_ms();
}

void GpuClock::record(Phase phase, double amount, cudaEvent_t begin, cudaEvent_t end) const {
  float begin_ms = 0;
  float length_ms = 0;
  // Waiting in start() would add a round trip to the GPU to every job, and waiting for each stretch slows the copies.
  if (!origin_passed_) {
    check(cudaEventSynchronize(origin_.get()), "read an event");
    origin_passed_ = true;
  }
  check(cudaEventElapsedTime(&begin_ms, origin_.get(), begin), "read an event");
  check(cudaEventElapsedTime(&length_ms, begin, end), "read an event");
  timeline_->record({phase, origin_ms_ + begin_ms, origin_ms_ + begin_ms + length_ms}, amount);
}

void StreamTimer::begin(cudaStream_t stream, Phase phase, double amount) {
  phase_ = phase;
  amount_ = amount;
  check(cudaEventRecord(begin_.get(), stream), "record an event");
}

void StreamTimer::end(cudaStream_t stream, CallSite site) {
  check(cudaGetLastError(), phase_names[static_cast<std::size_t>(phase_)], site);
  check(cudaEventRecord(end_.get(), stream), "record an event");
  pending_ = true;
}

void StreamTimer::hold_back(cudaStream_t stream) const {
  check(cudaStreamWaitEvent(stream, end_.get()), "order its streams");
}

void StreamTimer::settle(const GpuClock* clock, CallSite site) {
  if (!std::exchange(pending_, false)) return;
  check(cudaEventSynchronize(end_.get()), phase_names[static_cast<std::size_t>(phase_)], site);
  if (clock != nullptr) clock->record(phase_, amount_, begin_.get(), end_.get());
}

}  // namespace corr::gpu
