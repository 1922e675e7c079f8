#pragma once

#include <cuda_pipeline_primitives.h>

#include "fused_product.hpp"
#include "teams.cuh"

// Computes single pairs with the very bits that the fused product gives them, so that a result does not depend on
// which of its tiles were screened. That takes the same tensor-core steps in the same order: this file follows
// fused_main_loop.cuh, and a test compares the two.
namespace corr::kernels::rescoring {

/// One step multiplies the warp's own row with 8 others. Four lanes share each of those, with 4 values each.
inline constexpr int partners_at_once = 8;
inline constexpr int step_depth = 16;
inline constexpr int steps_per_stage = FusedProduct::box_depth / step_depth;

/// A warp copies its rows to shared memory a stretch at a time. Most warps have only a partner or two and do little but
/// wait for memory, so the fewer the rows, the longer the stretch.
class Stretch {
 public:
  /// Shifts each row by a quarter of the banks.
  static constexpr int padding = 32;
  static constexpr int shortest = 128;
  static constexpr int bytes_per_warp = (1 + partners_at_once) * (4 * shortest + padding);

  __device__ explicit Stretch(int partners)
      : depth(partners == 1   ? 4 * shortest
              : partners <= 3 ? 2 * shortest
                              : shortest) {
    extern __shared__ __align__(16) unsigned char stretches[];
    rows_ = stretches + threadIdx.x / warp_size * bytes_per_warp;
  }

  /// Starts to copy both halves of an operand's row, from value `start` on.
  __device__ void fetch(int row, const void* from, int start, int row_depth) const {
    constexpr int values_per_copy = 8;
    constexpr int lanes_per_half = warp_size / 2;
    const int half = lane_index() / lanes_per_half;
    const std::uint16_t* values = static_cast<const std::uint16_t*>(from) + half * row_depth + start;
    for (int k = lane_index() % lanes_per_half * values_per_copy; k < lesser(depth, row_depth - start);
         k += lanes_per_half * values_per_copy) {
      __pipeline_memcpy_async(at(row, half) + k, values + k, values_per_copy * sizeof *values);
    }
  }

  __device__ static void await() {
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
  }

  /// Half 0 is the high one.
  __device__ std::uint16_t* at(int row, int half) const {
    return reinterpret_cast<std::uint16_t*>(rows_ + row * (4 * depth + padding)) + half * depth;
  }

  const int depth;

 private:
  unsigned char* rows_;
};

/// This lane's part of one stage of one half of a row.
struct Stage {
  uint2 step[steps_per_stage];

  __device__ explicit Stage(const std::uint16_t* first) {
    const uint2* values = reinterpret_cast<const uint2*>(first) + lane_index() % 4;
#pragma unroll
    for (int k = 0; k < steps_per_stage; ++k) step[k] = values[k * step_depth / 4];
  }
};

/// Lane l gets the sums of partners 2 (l % 4) and the next in x and y.
__device__ __forceinline__ void multiply(float4& sums, const Stage& own, const Stage& partner) {
#if __CUDA_ARCH__ >= 800
#pragma unroll
  for (int k = 0; k < steps_per_stage; ++k) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %8, %5, %8}, {%6, %7}, "
        "{%0, %1, %2, %3};"
        : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
        : "r"(own.step[k].x), "r"(own.step[k].y), "r"(partner.step[k].x), "r"(partner.step[k].y), "r"(0));
  }
#endif
}

/// The low halves come from DRAM, since screening never reads them. Asking for a whole row at once makes one wait of
/// the stretches' many.
__device__ inline void prefetch(const void* row, Index bytes) {
  constexpr int line = 128;
  for (int offset = lane_index() * line; offset < bytes; offset += warp_size * line) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(static_cast<const char*>(row) + offset));
  }
}

/// The sums of `own` with the partners of `count` lanes from `first` on.
__device__ __forceinline__ float2 sum_products(const void* own, const Operand& others, int partner, int first,
                                               int count, bool own_is_left) {
  constexpr int promotion_depth = FusedProduct::stages_per_promotion * FusedProduct::box_depth;
  const auto depth = static_cast<int>(others.depth);
  const Stretch stretch(count);
  const int partners_row = 1 + lesser(lane_index() / 4, count - 1);
  // The fused product takes the left row's low half first.
  const int own_first = own_is_left ? 1 : 0;
  float2 total{0, 0};
  float4 sums{0, 0, 0, 0};
  for (int start = 0; start < depth; start += stretch.depth) {
    __syncwarp();
#pragma unroll 1
    for (int row = 0; row <= count; ++row) {
      const void* from = row == 0 ? own : others.row(__shfl_sync(whole_warp, partner, first + row - 1));
      stretch.fetch(row, from, start, depth);
      if (start == 0 && stretch.depth < depth) prefetch(from, others.row_bytes());
    }
    Stretch::await();
#pragma unroll 1
    for (int k = 0; k < lesser(stretch.depth, depth - start); k += FusedProduct::box_depth) {
      const Stage a(stretch.at(0, own_first) + k);
      const Stage b(stretch.at(partners_row, 1 - own_first) + k);
      const Stage c(stretch.at(0, 1 - own_first) + k);
      const Stage d(stretch.at(partners_row, own_first) + k);
      multiply(sums, a, b);
      multiply(sums, c, d);
      own_is_left ? multiply(sums, c, b) : multiply(sums, a, d);
      if (const int done = start + k + FusedProduct::box_depth; done % promotion_depth == 0 || done == depth) {
        total = {total.x + sums.x, total.y + sums.y};
        sums = {0, 0, 0, 0};
      }
    }
  }
  return total;
}

/// The whole warp calls it, with one `own` row, in a kernel that has Stretch::bytes_per_warp of dynamic shared memory
/// for each warp. The first `count` lanes get its correlation with their partner.
__device__ __forceinline__ float correlate(const void* own, const Operand& others, int partner, int count,
                                           bool own_is_left) {
  constexpr float unscale = 1 / (Operand::halves_scale * Operand::halves_scale);
  float sum = 0;
  for (int first = 0; first < count; first += partners_at_once) {
    const float2 sums = sum_products(own, others, partner, first, lesser(partners_at_once, count - first), own_is_left);
    const float even = __shfl_sync(whole_warp, sums.x, lane_index() % partners_at_once / 2);
    const float odd = __shfl_sync(whole_warp, sums.y, lane_index() % partners_at_once / 2);
    if (lane_index() >= first) sum = lane_index() % 2 == 0 ? even : odd;
  }
  return math::clamp_correlation(sum * unscale);
}

}  // namespace corr::kernels::rescoring
