#include "fused_main_loop.cuh"
#include "fused_sums.hpp"
#include "precondition.hpp"

// A consumer warpgroup's 64 x 128 cells are one patch. Its sums are always added in the same order.
namespace corr::kernels {
namespace {

using namespace fused;

static_assert(patch_rows == side / 2 && patch_columns == side);
constexpr int warps = warpgroup_threads / warp_size;

/// A thread's cells lie in 2 rows and 32 columns; see Accumulator.
constexpr int own_columns = Accumulator::count / 2;
__device__ int warp_index() { return static_cast<int>(threadIdx.x % warpgroup_threads) / warp_size; }
__device__ int row_in_patch(int i) { return warp_index() * 16 + i * 8 + lane_index() / 4; }
__device__ int column_in_patch(int j) { return j / 2 * 8 + lane_index() % 4 * 2 + j % 2; }
__device__ constexpr int cell(int i, int j) { return j / 2 * 4 + i * 2 + j % 2; }

/// Turns sums into correlations, and those that are no pair's into NaN, which adds nothing.
__device__ __forceinline__ void finish_cells(Accumulator& total, const FusedProduct& product, int top, int left) {
  constexpr float unscale = 1 / (Operand::halves_scale * Operand::halves_scale);
#pragma unroll
  for (float& value : total.value) value = hopper::clamp_correlation(value * unscale);
  const bool meets_diagonal = product.diagonal && left <= top;
  if (top + patch_rows <= product.rows && left + patch_columns <= product.columns && !meets_diagonal) return;
#pragma unroll
  for (int k = 0; k < Accumulator::count; ++k) {
    const int row = top + row_in_patch(k % 2);
    const int column = left + column_in_patch(k / 2);
    if (row >= product.rows || column >= product.columns || (meets_diagonal && column <= row)) {
      total.value[cell(k % 2, k / 2)] = static_cast<float>(math::not_a_number);
    }
  }
}

/// Eight lanes share their 32 columns. At each step a lane hands half of its sums to another and takes as many, which
/// needs 28 shuffles in place of 96. Lane l is left with the totals of columns 4 (l / 4) and the next three.
template <int Distance = 16>
__device__ __forceinline__ void add_across_lanes(float (&sums)[own_columns]) {
  const bool upper = (lane_index() & Distance) != 0;
#pragma unroll
  for (int j = 0; j < Distance; ++j) {
    const float kept = upper ? sums[j + Distance] : sums[j];
    sums[j] = kept + __shfl_xor_sync(whole_warp, upper ? sums[j] : sums[j + Distance], Distance);
  }
  if constexpr (Distance > 4) add_across_lanes<Distance / 2>(sums);
}

struct ThreadSums {
  float of_rows[2] = {0, 0};
  float of_columns[own_columns];

  __device__ __forceinline__ ThreadSums(const Accumulator& r, const math::SumTerm& wanted, const math::Filter& filter,
                                        float floor) {
    math::with_constant(wanted.kind, [&](auto kind) {
      const math::SumTerm term{kind.value, wanted.parameter};
#pragma unroll
      for (int j = 0; j < own_columns; ++j) {
        const float upper = term(r.value[cell(0, j)], filter, floor);
        const float lower = term(r.value[cell(1, j)], filter, floor);
        of_rows[0] += upper;
        of_rows[1] += lower;
        of_columns[j] = upper + lower;
      }
    });
  }
};

/// `of_warps` is the warpgroup's, in shared memory.
__device__ __forceinline__ void store_runs(ThreadSums& own, const RunValues& runs, int rows, int top, int left,
                                           float (&of_warps)[warps][patch_columns], int half) {
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    float sum = own.of_rows[i] + __shfl_xor_sync(whole_warp, own.of_rows[i], 1);
    sum += __shfl_xor_sync(whole_warp, sum, 2);
    const int row = top + row_in_patch(i);
    if (lane_index() % 4 == 0 && row < rows) runs.of_rows.at<double>(row, left / patch_columns) = sum;
  }
  add_across_lanes(own.of_columns);
#pragma unroll
  for (int j = 0; j < 4; ++j) of_warps[warp_index()][column_in_patch(lane_index() / 4 * 4 + j)] = own.of_columns[j];
  hopper::sync_warpgroup(half);
  const unsigned column = threadIdx.x % warpgroup_threads;
  runs.of_columns.at<double>(top / patch_rows, left + column) =
      (of_warps[0][column] + of_warps[1][column]) + (of_warps[2][column] + of_warps[3][column]);
}

__global__ void __launch_bounds__(3 * warpgroup_threads, 1)
    fused_sums(const __grid_constant__ CUtensorMap left, const __grid_constant__ CUtensorMap right,
               const __grid_constant__ FusedProduct product, const __grid_constant__ EpilogueSums sums, float floor) {
  extern __shared__ __align__(16) unsigned char storage[];
  // Each warpgroup uses two buffers in turn, so that one barrier for each use is enough.
  __shared__ float of_warps[2][2][warps][patch_columns];
  int turn = 0;
  multiply_blocks(left, right, product, storage, [&](Accumulator& total, const Scheduler& block, int half) {
    const int top = block.row + half * patch_rows;
    finish_cells(total, product, top, block.column);
    for (int term = 0; term < sums.terms.count; ++term, turn ^= 1) {
      ThreadSums own(total, sums.terms.term[term], sums.filter, floor);
      store_runs(own, sums.store.runs[term], product.rows, top, block.column, of_warps[half][turn], half);
    }
  });
}

}  // namespace

void multiply_and_sum(const CUtensorMap& left, const CUtensorMap& right, const FusedProduct& product,
                      const EpilogueSums& sums, int multiprocessors, cudaStream_t stream) {
  require(product.splits == 1 && product.split_depth == product.low_offset, "only whole products can be summed");
  const Index blocks = ceil_div(product.rows, side) * ceil_div(product.columns, side);
  cudaFuncSetAttribute(fused_sums, cudaFuncAttributeMaxDynamicSharedMemorySize, Pipeline::shared_bytes);
  fused_sums<<<lesser<Index>(blocks, multiprocessors), 3 * warpgroup_threads, Pipeline::shared_bytes, stream>>>(
      left, right, product, sums, sums.filter.floor<float>());
}

}  // namespace corr::kernels
