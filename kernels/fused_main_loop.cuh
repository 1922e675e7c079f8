#pragma once

#include "fused_product.hpp"
#include "math/gap_estimate.hpp"
#include "stage_pipeline.cuh"
#include "tile_scheduler.cuh"

// A persistent, warp-specialized kernel over 128 x 128 blocks of the result. One producer thread keeps TMA filling a
// ring of stages, and two consumer warpgroups each multiply 64 rows of every stage and run an epilogue on them.
namespace corr::kernels::fused {

using hopper::Accumulator;
using hopper::Address;
using hopper::warpgroup_threads;

inline constexpr int side = FusedProduct::box_rows;
inline constexpr int box_depth = FusedProduct::box_depth;
inline constexpr int box_bytes = side * box_depth * 2;
enum Box { left_high, left_low, right_high, right_low, boxes };
inline constexpr int consumer_warps = 8;
inline constexpr int stages_per_promotion = FusedProduct::stages_per_promotion;
// Hopper keeps two more bits while it adds 16 terms, so an observation's three terms cost less than the one unit in the
// last place that the model allows it.
static_assert(stages_per_promotion * box_depth <= math::GapErrorModel::promotion_depth);

using Pipeline = StagePipeline<3, boxes * box_bytes>;
using Scheduler = TileScheduler<side>;

__device__ inline Scheduler schedule(const FusedProduct& product) {
  return {product.rows, product.columns, product.diagonal, product.splits};
}

__device__ inline int first_depth(const FusedProduct& product, int split) {
  return product.first_depth + (product.of_members ? 0 : split * product.split_depth);
}

__device__ inline int count_stages(const FusedProduct& product, int split) {
  return lesser(product.split_depth, product.low_offset - first_depth(product, split)) / box_depth;
}

__device__ inline Address box(const Pipeline& pipeline, Box which) { return pipeline.stage() + which * box_bytes; }

__device__ inline void produce(const CUtensorMap& left, const CUtensorMap& right, const FusedProduct& product,
                               Pipeline pipeline) {
  const int loaded_rows = FusedProduct::box_height(product.rows) + FusedProduct::box_height(product.columns);
  const int loaded_bytes = 2 * loaded_rows * (box_bytes / side);
  for (Scheduler block = schedule(product); block.next();) {
    const int begin = first_depth(product, block.split);
    const int end = begin + count_stages(product, block.split) * box_depth;
    const int row = block.row + (product.of_members ? block.split * product.rows : 0);
    const int column = block.column + (product.of_members ? block.split * product.columns : 0);
    for (int depth = begin; depth < end; depth += box_depth, pipeline.advance()) {
      pipeline.acquire(loaded_bytes);
      hopper::tma_load(box(pipeline, left_high), left, depth, row, pipeline.full());
      hopper::tma_load(box(pipeline, right_high), right, depth, column, pipeline.full());
      hopper::tma_load(box(pipeline, left_low), left, product.low_offset + depth, row, pipeline.full());
      hopper::tma_load(box(pipeline, right_low), right, product.low_offset + depth, column, pipeline.full());
    }
  }
}

/// `half` says which 64 of the block's rows are this warpgroup's.
__device__ __forceinline__ void start_stage(Accumulator& accumulator, const Pipeline& pipeline, int half, int keep) {
  constexpr int step_bytes = 16 * 2;
  const Address own_rows = half * (box_bytes / 2);
  const auto multiply = [&](Box left, Box right, int keep_first) {
#pragma unroll
    for (int offset = 0; offset < box_depth * 2; offset += step_bytes) {
      hopper::wgmma(accumulator, hopper::matrix_descriptor(box(pipeline, left) + own_rows + offset),
                    hopper::matrix_descriptor(box(pipeline, right) + offset), offset == 0 ? keep_first : 1);
    }
  };
  pipeline.wait_until_full();
  hopper::wgmma_fence();
  multiply(left_low, right_high, keep);
  multiply(left_high, right_low, 1);
  multiply(left_high, right_high, 1);
  hopper::wgmma_commit();
}

/// For a warpgroup whose rows are all past the end: it leaves the tensor cores to the other.
__device__ inline void skip_block(Pipeline& pipeline, int stages) {
  for (int stage = 0; stage < stages; ++stage, pipeline.advance()) {
    pipeline.wait_until_full();
    __syncwarp();
    Pipeline::release(pipeline.empty());
  }
}

__device__ __forceinline__ void main_loop(Accumulator& total, Pipeline& pipeline, int half, int stages) {
  Accumulator accumulator;
#pragma unroll
  for (float& value : total.value) value = 0;
  for (int done = 0; done < stages; done += stages_per_promotion) {
    const int count = lesser(stages_per_promotion, stages - done);
    start_stage(accumulator, pipeline, half, 0);
    for (int stage = 1; stage < count; ++stage) {
      const Address previous = pipeline.empty();
      pipeline.advance();
      start_stage(accumulator, pipeline, half, 1);
      hopper::wgmma_wait<1>();
      Pipeline::release(previous);
    }
    hopper::wgmma_wait<0>();
    hopper::fence_accumulator(accumulator);
    Pipeline::release(pipeline.empty());
    pipeline.advance();
#pragma unroll
    for (int k = 0; k < Accumulator::count; ++k) total.value[k] += accumulator.value[k];
  }
}

/// The body of a kernel of three warpgroups, whose dynamic shared memory starts with the pipeline's. Each consumer
/// calls epilogue(total, block, half) for its half of every block.
template <class Epilogue>
__device__ __forceinline__ void multiply_blocks(const CUtensorMap& left, const CUtensorMap& right,
                                                const FusedProduct& product, void* storage, Epilogue epilogue) {
  Pipeline pipeline(storage, consumer_warps);
  // Through a shuffle, so that the compiler knows it to be the same across the warp.
  const int role = __shfl_sync(whole_warp, static_cast<int>(threadIdx.x) / warpgroup_threads, 0);
  if (role == 2) {
    hopper::shrink_registers<40>();
    if (threadIdx.x % warpgroup_threads == 0) produce(left, right, product, pipeline);
  } else {
    hopper::grow_registers<232>();
    for (Scheduler block = schedule(product); block.next();) {
      if (block.row + role * side / 2 >= product.rows) {
        skip_block(pipeline, count_stages(product, block.split));
        continue;
      }
      Accumulator total;
      main_loop(total, pipeline, role, count_stages(product, block.split));
      epilogue(total, block, role);
    }
  }
}

}  // namespace corr::kernels::fused
