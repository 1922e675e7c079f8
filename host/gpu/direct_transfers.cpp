#include "gpu/direct_transfers.hpp"

#include <cuda.h>

#include <array>

namespace corr::gpu {

// The runtime can only tell of one address, and a caller may have registered just a part of an array.
bool is_pinned(const void* start, Index bytes) {
  static const auto describe =
      reinterpret_cast<decltype(&cuPointerGetAttributes)>(driver_function("cuPointerGetAttributes"));
  std::array questions{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                       CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  unsigned type = 0;
  CUdeviceptr first = 0;
  std::size_t size = 0;
  std::array<void*, questions.size()> answers{&type, &first, &size};
  const auto address = reinterpret_cast<CUdeviceptr>(start);
  return describe(questions.size(), questions.data(), answers.data(), address) == CUDA_SUCCESS &&
         type == CU_MEMORYTYPE_HOST && first <= address && address + bytes <= first + size;
}

StreamTimer& DirectTransfers::timer(Index index) {
  while (std::ssize(timers_) <= index) timers_.emplace_back();
  return timers_[index];
}

void DirectTransfers::wait_for(cudaStream_t producer) const {
  check(cudaEventRecord(produced_.get(), producer), "record an event");
  check(cudaStreamWaitEvent(stream(), produced_.get()), "order its streams");
}

void DirectTransfers::abandon() noexcept {
  cudaStreamSynchronize(stream());
  for (StreamTimer& timer : timers_) timer.forget();
}

}  // namespace corr::gpu
