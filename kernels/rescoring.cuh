#pragma once

#include "fused_product.hpp"
#include "teams.cuh"

// Computes single pairs with the very bits that the fused product gives them, so that a result does not depend on
// which of its tiles were screened. That takes the same tensor-core steps in the same order: this file follows
// fused_product.cu, and a test compares the two.
namespace corr::kernels::rescoring {

/// One step multiplies the warp's own row with 8 others. Four lanes share each of those, with 4 values each.
inline constexpr int partners_at_once = 8;
inline constexpr int step_depth = 16;
inline constexpr int steps_per_stage = FusedProduct::box_depth / step_depth;

/// This lane's part of one stage of one half of a row.
struct Stage {
  uint2 step[steps_per_stage];

  __device__ Stage(const void* row, Index first) {
    const uint2* values = static_cast<const uint2*>(row) + first / 4 + lane_index() % 4;
#pragma unroll
    for (int k = 0; k < steps_per_stage; ++k) step[k] = __ldg(values + k * step_depth / 4);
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
/// the stages' many. `sharers` lanes share the work.
__device__ inline void prefetch(const void* row, Index bytes, int sharers) {
  constexpr int line = 128;
  for (Index offset = lane_index() % sharers * line; offset < bytes; offset += sharers * line) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(static_cast<const char*>(row) + offset));
  }
}

__device__ __forceinline__ float2 sum_products(const void* own, const void* partner, Index depth, bool own_is_left) {
  constexpr int promotion_depth = FusedProduct::stages_per_promotion * FusedProduct::box_depth;
  // The fused product takes the left row's low half first.
  const Index own_first = own_is_left ? depth : 0;
  const Index own_second = depth - own_first;
  float2 total{0, 0};
  for (Index start = 0; start < depth; start += promotion_depth) {
    float4 sums{0, 0, 0, 0};
#pragma unroll 1
    for (Index first = start; first < lesser(depth, start + promotion_depth); first += FusedProduct::box_depth) {
      const Stage a(own, own_first + first);
      const Stage b(partner, own_second + first);
      const Stage c(own, own_second + first);
      const Stage d(partner, own_first + first);
      multiply(sums, a, b);
      multiply(sums, c, d);
      own_is_left ? multiply(sums, c, b) : multiply(sums, a, d);
    }
    total = {total.x + sums.x, total.y + sums.y};
  }
  return total;
}

/// The whole warp calls it, with one `own` row. The first `count` lanes get its correlation with their partner, and
/// every lane must name a row that exists.
__device__ __forceinline__ float correlate(const void* own, const Operand& others, int partner, int count,
                                           bool own_is_left) {
  constexpr float unscale = 1 / (Operand::halves_scale * Operand::halves_scale);
  prefetch(own, others.row_bytes(), warp_size);
  float sum = 0;
  for (int first = 0; first < count; first += partners_at_once) {
    const void* row = others.row(__shfl_sync(whole_warp, partner, first + lane_index() / 4));
    if (first + lane_index() / 4 < count) prefetch(row, others.row_bytes(), 4);
    const float2 sums = sum_products(own, row, others.depth, own_is_left);
    const float even = __shfl_sync(whole_warp, sums.x, lane_index() % partners_at_once / 2);
    const float odd = __shfl_sync(whole_warp, sums.y, lane_index() % partners_at_once / 2);
    if (lane_index() >= first) sum = lane_index() % 2 == 0 ? even : odd;
  }
  return math::clamp_correlation(sum * unscale);
}

}  // namespace corr::kernels::rescoring
