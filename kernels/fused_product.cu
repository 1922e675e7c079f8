#include "fused_main_loop.cuh"
#include "precondition.hpp"

namespace corr::kernels {
namespace {

using namespace fused;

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
  multiply_blocks(left, right, product, storage, [&](Accumulator& total, const Scheduler& block, int half) {
    float* const staged = reinterpret_cast<float*>(storage + Pipeline::shared_bytes) + half * square * square_stride;
    epilogue<Rotated>(total, product, block, half, staged);
  });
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
