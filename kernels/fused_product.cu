#include "fused_product.hpp"
#include "precondition.hpp"
#include "stage_pipeline.cuh"
#include "tile_scheduler.cuh"

// A persistent, warp-specialized kernel over 128 x 128 blocks of the result. One producer thread keeps TMA filling a
// ring of stages, and two consumer warpgroups each multiply 64 rows of every stage and run the epilogue on them.
namespace corr::kernels {
namespace {

using hopper::Accumulator;
using hopper::Address;
using hopper::warpgroup_threads;

constexpr int side = FusedProduct::box_rows;
constexpr int box_depth = FusedProduct::box_depth;
constexpr int box_bytes = side * box_depth * 2;
enum Box { left_high, left_low, right_high, right_low, boxes };
constexpr int consumer_warps = 8;
constexpr int stages_per_promotion = FusedProduct::stages_per_promotion;

using Pipeline = StagePipeline<3, boxes * box_bytes>;
using Scheduler = TileScheduler<side>;

__device__ Scheduler schedule(const FusedProduct& product) {
  return {product.rows, product.columns, product.diagonal, product.splits};
}

__device__ int first_depth(const FusedProduct& product, int split) {
  return product.first_depth + split * product.split_depth;
}

__device__ int count_stages(const FusedProduct& product, int split) {
  return lesser(product.split_depth, product.low_offset - first_depth(product, split)) / box_depth;
}

__device__ Address box(const Pipeline& pipeline, Box which) { return pipeline.stage() + which * box_bytes; }

__device__ void produce(const CUtensorMap& left, const CUtensorMap& right, const FusedProduct& product,
                        Pipeline pipeline) {
  const int loaded_rows = FusedProduct::box_height(product.rows) + FusedProduct::box_height(product.columns);
  const int loaded_bytes = 2 * loaded_rows * (box_bytes / side);
  for (Scheduler block = schedule(product); block.next();) {
    const int begin = first_depth(product, block.split);
    const int end = begin + count_stages(product, block.split) * box_depth;
    for (int depth = begin; depth < end; depth += box_depth, pipeline.advance()) {
      pipeline.acquire(loaded_bytes);
      hopper::tma_load(box(pipeline, left_high), left, depth, block.row, pipeline.full());
      hopper::tma_load(box(pipeline, right_high), right, depth, block.column, pipeline.full());
      hopper::tma_load(box(pipeline, left_low), left, product.low_offset + depth, block.row, pipeline.full());
      hopper::tma_load(box(pipeline, right_low), right, product.low_offset + depth, block.column, pipeline.full());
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
__device__ void skip_block(Pipeline& pipeline, int stages) {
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

/// Straight from registers: each warp's stores fill whole 32-byte sectors, of the block and of its mirror image.
__device__ __forceinline__ void epilogue(Accumulator& total, const FusedProduct& product, const Scheduler& block,
                                         int half) {
  const int row =
      block.row + half * 64 + static_cast<int>(threadIdx.x % warpgroup_threads) / warp_size * 16 + lane_index() / 4;
  const int column = block.column + lane_index() % 4 * 2;
  const Index stride = product.out.stride;
  float* const direct = &product.out.at<float>(row, column) + block.split * product.split_step;
  float* const mirror = &product.out.at<float>(column, row);
  const bool mirrored = product.finished && product.diagonal;
  if (product.finished) {
    constexpr float unscale = 1 / (Operand::halves_scale * Operand::halves_scale);
#pragma unroll
    for (float& value : total.value) value = hopper::clamp_correlation(value * unscale);
  }

  const bool inside = block.row + side <= product.rows && block.column + side <= product.columns;
  if (inside && !(mirrored && block.row == block.column) && stride % 2 == 0 &&
      reinterpret_cast<std::uintptr_t>(direct) % sizeof(float2) == 0) {
#pragma unroll
    for (int k = 0; k < Accumulator::count; k += 2) {
      *reinterpret_cast<float2*>(direct + k / 2 % 2 * 8 * stride + k / 4 * 8) = {total.value[k], total.value[k + 1]};
    }
    if (!mirrored) return;
#pragma unroll
    for (int k = 0; k < Accumulator::count; ++k) mirror[(k / 4 * 8 + k % 2) * stride + k / 2 % 2 * 8] = total.value[k];
    return;
  }
#pragma unroll
  for (int k = 0; k < Accumulator::count; ++k) {
    const int down = k / 2 % 2 * 8;
    const int across = k / 4 * 8 + k % 2;
    const int past_diagonal = mirrored ? column + across - (row + down) : 1;
    if (row + down >= product.rows || column + across >= product.columns || past_diagonal < 0) continue;
    const float value = past_diagonal == 0 && !isnan(total.value[k]) ? 1 : total.value[k];
    direct[down * stride + across] = value;
    if (mirrored) mirror[across * stride + down] = value;
  }
}

__global__ void __launch_bounds__(3 * warpgroup_threads, 1)
    fused_product(const __grid_constant__ CUtensorMap left, const __grid_constant__ CUtensorMap right,
                  const __grid_constant__ FusedProduct product) {
  extern __shared__ unsigned char storage[];
  if (product.only_if.count != nullptr && *product.only_if.count <= product.only_if.exceeds) return;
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
      epilogue(total, product, block, role);
    }
  }
}

}  // namespace

void multiply_fused(const CUtensorMap& left, const CUtensorMap& right, const FusedProduct& product, int multiprocessors,
                    cudaStream_t stream) {
  require(product.first_depth % box_depth == 0 && product.split_depth % box_depth == 0, "splits are whole boxes");
  require(!product.finished || product.splits == 1, "only a whole sum can be finished");
  const Index blocks = ceil_div(product.rows, side) * ceil_div(product.columns, side) * product.splits;
  cudaFuncSetAttribute(fused_product, cudaFuncAttributeMaxDynamicSharedMemorySize, Pipeline::shared_bytes);
  fused_product<<<lesser<Index>(blocks, multiprocessors), 3 * warpgroup_threads, Pipeline::shared_bytes, stream>>>(
      left, right, product);
}

}  // namespace corr::kernels
