#pragma once

#include "hopper.cuh"
#include "teams.cuh"

namespace corr::kernels {

/// One thread's position in a ring of stages in shared memory. A producer thread fills them through TMA, and consumer
/// warps multiply them. Each stage has two barriers: `full` flips when its bytes have arrived, and `empty` when every
/// consumer warp has released it.
template <int Stages, int StageBytes>
class StagePipeline {
 public:
  /// The 128-byte swizzle repeats every 1024 bytes, and a stage must start with the pattern.
  static constexpr int alignment = 1024;
  static constexpr int shared_bytes = Stages * StageBytes + alignment;
  static_assert(StageBytes % alignment == 0);

  /// All threads of the block construct it together, on `shared_bytes` of dynamic shared memory.
  __device__ StagePipeline(void* storage, int consumer_warps) {
    __shared__ std::uint64_t barriers[2 * Stages];
    stages_ = (hopper::shared_address(storage) + alignment - 1) / alignment * alignment;
    barriers_ = hopper::shared_address(barriers);
    if (threadIdx.x == 0) {
      for (StagePipeline each = *this; each.parity_ == 0; each.advance()) {
        hopper::init_barrier(each.full(), 1);
        hopper::init_barrier(each.empty(), consumer_warps);
      }
      hopper::fence_async_proxy();
    }
    __syncthreads();
  }

  __device__ hopper::Address stage() const { return stages_ + index_ * StageBytes; }
  /// The first byte after the stages, which is aligned as they are.
  __device__ hopper::Address end() const { return stages_ + Stages * StageBytes; }
  __device__ hopper::Address full() const { return barriers_ + 16 * index_; }
  __device__ hopper::Address empty() const { return full() + 8; }

  /// The producer waits until the stage is free, and announces the bytes that its loads will signal on full().
  __device__ void acquire(int bytes) const {
    hopper::wait(empty(), parity_ ^ 1);
    hopper::arrive_expecting(full(), bytes);
  }
  __device__ void wait_until_full() const { hopper::wait(full(), parity_); }
  /// A whole consumer warp gives back the stage whose empty() this was.
  __device__ static void release(hopper::Address empty) {
    if (lane_index() == 0) hopper::arrive(empty);
  }

  __device__ void advance() {
    if (++index_ < Stages) return;
    index_ = 0;
    parity_ ^= 1;
  }

 private:
  hopper::Address stages_;
  hopper::Address barriers_;
  int index_ = 0;
  int parity_ = 0;
};

}  // namespace corr::kernels
