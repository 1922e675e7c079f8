#include "gpu/host_copy.hpp"

#include "gpu/staging_ring.hpp"
#include "source/memory_source.hpp"

namespace corr::gpu {

void copy_to_host(void* to, const void* from, Index bytes, void* stream) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, from), "finding an array's GPU");
  const DeviceScope scope(std::max(attributes.device, 0));
  check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)), "waiting for the caller's stream");
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost), "copying an array to the host");
}

void copy_to_gpu(const Input& row, const void* from) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, row.data), "finding an array's GPU");
  const DeviceScope scope(std::max(attributes.device, 0));
  auto* const stream = static_cast<cudaStream_t>(row.stream);
  const Index element = bytes_of(row.type);
  start_copy({const_cast<void*>(row.data), row.columns, element, row.column_stride_bytes}, from, element,
             cudaMemcpyHostToDevice, stream);
  check(cudaStreamSynchronize(stream), "copying a row to the GPU");
}

}  // namespace corr::gpu
