#include "gpu/context.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>

namespace corr::gpu {

void Context::await_caller(const Input& view, std::string_view name) {
  if (view.data == nullptr) return;
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, view.data), "look at a pointer");
  if (attributes.type == cudaMemoryTypeUnregistered) {
    throw UsageError(fmt::format("{} is marked as GPU memory, but is in host memory", name));
  }
  if (attributes.type == cudaMemoryTypeDevice && attributes.device != device) {
    throw UsageError(fmt::format("{} is on GPU {}, but this engine uses GPU {}", name, attributes.device, device));
  }
  check(cudaEventRecord(callers_work.get(), static_cast<cudaStream_t>(view.stream)), "wait for the caller's stream");
  for (const Stream* own : {&prepare_stream, &tile_stream}) {
    check(cudaStreamWaitEvent(own->get(), callers_work.get()), "wait for the caller's stream");
  }
}

void Context::abandon() noexcept {
  if (ring) ring->abandon();
  direct_uploads.abandon();
  for (const Stream* own : {&prepare_stream, &tile_stream}) cudaStreamSynchronize(own->get());
  direct_downloads.abandon();
  cudaGetLastError();
}

}  // namespace corr::gpu
