#include "fused_product.hpp"
#include "math/gap_estimate.hpp"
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
// Hopper keeps two more bits while it adds 16 terms, so an observation's three terms cost less than the one unit in the
// last place that the model allows it.
static_assert(stages_per_promotion * box_depth <= math::GapErrorModel::promotion_depth);

using Pipeline = StagePipeline<3, boxes * box_bytes>;
using Scheduler = TileScheduler<side>;

__device__ Scheduler schedule(const FusedProduct& product) {
  return {product.rows, product.columns, product.diagonal, product.splits};
}

__device__ int first_depth(const FusedProduct& product, int split) {
  return product.first_depth + (product.of_members ? 0 : split * product.split_depth);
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

/// The epilogue takes a warpgroup's 64 x 128 cells through shared memory, a square at a time. A warp then stores 128
/// consecutive bytes at once, of the block and of its mirror image, where the accumulator's own layout would give 32.
constexpr int square = 64;
/// Odd, so that a column lies in different banks; and the largest that fits beside the stages.
constexpr int square_stride = 67;
constexpr int shared_bytes = Pipeline::shared_bytes + 2 * square * square_stride * sizeof(float);

/// Puts the accumulator's left or right square into `staged`. A square on the diagonal is made exactly symmetric.
template <int Which>
__device__ __forceinline__ void stage_square(const Accumulator& total, bool on_diagonal, float* staged) {
  constexpr int count = Accumulator::count / 2;
  const int row = static_cast<int>(threadIdx.x % warpgroup_threads) / warp_size * 16 + lane_index() / 4;
  const int column = lane_index() % 4 * 2;
  const auto for_each = [&](auto visit) {
#pragma unroll
    for (int k = 0; k < count; ++k)
      visit(row + k / 2 % 2 * 8, column + k / 4 * 8 + k % 2, total.value[Which * count + k]);
  };
  if (!on_diagonal) return for_each([&](int i, int j, float value) { staged[i * square_stride + j] = value; });
  for_each([&](int i, int j, float value) {
    if (j >= i) staged[i * square_stride + j] = staged[j * square_stride + i] = j == i && !isnan(value) ? 1 : value;
  });
}

/// Stores the staged square, or its transpose, at (row, column) of a result that has `rows` x `columns` cells.
///
/// A store that covers only part of a 32-byte sector is several times slower. If the result's rows do not start on
/// sectors, the lanes are `Rotated` along each row to where one does, which leaves only the row's two ends partial.
template <bool Transposed, bool Rotated>
__device__ __forceinline__ void store_square(const float* staged, const Plane& out, int row, int column, int rows,
                                             int columns, bool accumulate) {
  constexpr int rows_per_warp = square / (warpgroup_threads / warp_size);
  constexpr int count = rows_per_warp * square / warp_size;
  constexpr int down = Transposed ? 1 : square_stride;
  constexpr int across = Transposed ? square_stride : 1;
  const int first = static_cast<int>(threadIdx.x % warpgroup_threads) / warp_size * rows_per_warp;
  float* const to = &out.at<float>(row + first, column);
  const auto address = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(to) / sizeof(float));
  const auto column_of = [&](int k) {
    const unsigned plain = k % 2 * warp_size + lane_index();
    return static_cast<int>(Rotated ? (plain - (address + k / 2 * static_cast<unsigned>(out.stride))) % square : plain);
  };
  float values[count];
#pragma unroll
  for (int k = 0; k < count; ++k) values[k] = staged[(first + k / 2) * down + column_of(k) * across];
  const auto for_each = [&](auto visit) {
#pragma unroll
    for (int k = 0; k < count; ++k) {
      if (k / 2 < rows - (row + first) && column_of(k) < columns - column)
        visit(to + k / 2 * out.stride + column_of(k), values[k]);
    }
  };
  // Each cell has one writer, so the atomic is deterministic. It only saves waiting for a load.
  if (accumulate) return for_each([](float* cell, float value) { atomicAdd(cell, value); });
  for_each([](float* cell, float value) { *cell = value; });
}

template <int Which, bool Rotated>
__device__ __forceinline__ void finish_square(const Accumulator& total, const FusedProduct& product,
                                              const Scheduler& block, int half, float* staged) {
  const int row = block.row + half * square;
  const int column = block.column + Which * square;
  const bool mirrored = product.finished && product.diagonal;
  if (column >= product.columns || (mirrored && column < row)) return;
  hopper::sync_warpgroup(half);
  stage_square<Which>(total, mirrored && column == row, staged);
  hopper::sync_warpgroup(half);
  const Plane out{static_cast<float*>(product.out.data) + block.split * product.split_step, product.out.stride};
  store_square<false, Rotated>(staged, out, row, column, product.rows, product.columns, product.accumulate);
  if (mirrored && column > row)
    store_square<true, Rotated>(staged, out, column, row, product.columns, product.rows, false);
}

template <bool Rotated>
__device__ __forceinline__ void epilogue(Accumulator& total, const FusedProduct& product, const Scheduler& block,
                                         int half, float* staged) {
  if (product.finished) {
    constexpr float unscale = 1 / (Operand::halves_scale * Operand::halves_scale);
#pragma unroll
    for (float& value : total.value) value = hopper::clamp_correlation(value * unscale);
  }
  finish_square<0, Rotated>(total, product, block, half, staged);
  finish_square<1, Rotated>(total, product, block, half, staged);
}

template <bool Rotated>
__global__ void __launch_bounds__(3 * warpgroup_threads, 1)
    fused_product(const __grid_constant__ CUtensorMap left, const __grid_constant__ CUtensorMap right,
                  const __grid_constant__ FusedProduct product) {
  extern __shared__ __align__(16) unsigned char storage[];
  if (product.only_if.count != nullptr && *product.only_if.count <= product.only_if.exceeds) return;
  Pipeline pipeline(storage, consumer_warps);

  // Through a shuffle, so that the compiler knows it to be the same across the warp.
  const int role = __shfl_sync(whole_warp, static_cast<int>(threadIdx.x) / warpgroup_threads, 0);
  if (role == 2) {
    hopper::shrink_registers<40>();
    if (threadIdx.x % warpgroup_threads == 0) produce(left, right, product, pipeline);
  } else {
    hopper::grow_registers<232>();
    float* const staged = reinterpret_cast<float*>(storage + Pipeline::shared_bytes) + role * square * square_stride;
    for (Scheduler block = schedule(product); block.next();) {
      if (block.row + role * side / 2 >= product.rows) {
        skip_block(pipeline, count_stages(product, block.split));
        continue;
      }
      Accumulator total;
      main_loop(total, pipeline, role, count_stages(product, block.split));
      epilogue<Rotated>(total, product, block, role, staged);
    }
  }
}

}  // namespace

void multiply_fused(const CUtensorMap& left, const CUtensorMap& right, const FusedProduct& product, int multiprocessors,
                    cudaStream_t stream) {
  require(product.first_depth % box_depth == 0 && product.split_depth % box_depth == 0, "splits are whole boxes");
  require(!product.finished || ((product.splits == 1 || product.of_members) && !product.accumulate),
          "only a whole sum can be finished");
  const Index blocks = ceil_div(product.rows, side) * ceil_div(product.columns, side) * product.splits;
  constexpr Index sector = 32;
  const bool aligned = product.out.stride * sizeof(float) % sector == 0 &&
                       reinterpret_cast<std::uintptr_t>(product.out.data) % sector == 0;
  const auto kernel = aligned ? fused_product<false> : fused_product<true>;
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  kernel<<<lesser<Index>(blocks, multiprocessors), 3 * warpgroup_threads, shared_bytes, stream>>>(left, right, product);
}

}  // namespace corr::kernels
