#include "gpu/host_copy.hpp"

#include "gpu/cuda.hpp"

namespace corr::gpu {

void copy_to_host(void* to, const void* from, Index bytes, void* stream) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, from), "finding an array's GPU");
  const DeviceScope scope(std::max(attributes.device, 0));
  check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)), "waiting for the caller's stream");
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost), "copying an array to the host");
}

}  // namespace corr::gpu
