#include "precondition.hpp"
#include "teams.cuh"
#include "thin_product.hpp"

namespace corr::kernels {
namespace {

constexpr int thin_warps = 16;
/// mma gives each row to a quad of lanes, and here each of them loads 8 values at once.
constexpr int quad = 4;
constexpr int values_per_load = 8;
constexpr int thin_step = quad * values_per_load;

/// A lane's values of two rows that lie 8 apart.
struct RowPair {
  uint4 rows[2];
};

/// Adds the product of the 16 left rows and 8 of the right ones. mma expects a lane's values in another order, but
/// the order of a sum's terms is free as long as both sides have the same.
__device__ void add_product(float4& sums, const RowPair& left, const uint4& right) {
  const auto mma = [&](unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0, unsigned b1) {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
        : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
  };
  mma(left.rows[0].x, left.rows[1].x, left.rows[0].y, left.rows[1].y, right.x, right.y);
  mma(left.rows[0].z, left.rows[1].z, left.rows[0].w, left.rows[1].w, right.z, right.w);
}

/// A block for each split. Its warps share no value, so they load straight from global memory, a step each in turn.
__global__ void __launch_bounds__(thin_warps* warp_size)
    thin_product(Operand left, Operand right, PartialSums part, Index first_depth, Index split_depth) {
  __shared__ float of_warps[thin_warps][most_thin_rows][most_thin_rows];
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  const int own_row = lane_index() / quad;
  const int place = lane_index() % quad;
  // Rows past the end repeat the last one, and their sums are not stored.
  const auto load = [&](const Operand& operand, Index first_row, Index last_row, Index depth) {
    const auto of_row = [&](Index row) {
      return __ldg(static_cast<const uint4*>(operand.row(lesser(row, last_row))) + depth / values_per_load + place);
    };
    return RowPair{{of_row(first_row + own_row), of_row(first_row + own_row + 8)}};
  };
  const auto of_left = [&](Index depth) { return load(left, part.first_row, part.first_row + part.rows - 1, depth); };
  const auto of_right = [&](Index depth) {
    return load(right, part.first_column, part.first_column + part.columns - 1, depth);
  };

  const Index begin = first_depth + blockIdx.x * split_depth;
  const Index end = lesser(begin + split_depth, left.depth);
  float4 totals[2]{};
#pragma unroll 2
  for (Index depth = begin + warp * thin_step; depth < end; depth += thin_warps * thin_step) {
    const RowPair left_high = of_left(depth);
    const RowPair left_low = of_left(left.depth + depth);
    const RowPair right_high = of_right(depth);
    const RowPair right_low = of_right(left.depth + depth);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      // Tensor cores truncate as they add, so each step starts from 0 and is added to a total that is rounded.
      float4 sums{};
      add_product(sums, left_low, right_high.rows[half]);
      add_product(sums, left_high, right_low.rows[half]);
      add_product(sums, left_high, right_high.rows[half]);
      float4& total = totals[half];
      total = {total.x + sums.x, total.y + sums.y, total.z + sums.z, total.w + sums.w};
    }
  }
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int column = 8 * half + 2 * place;
    of_warps[warp][own_row][column] = totals[half].x;
    of_warps[warp][own_row][column + 1] = totals[half].y;
    of_warps[warp][own_row + 8][column] = totals[half].z;
    of_warps[warp][own_row + 8][column + 1] = totals[half].w;
  }
  __syncthreads();
  const int i = static_cast<int>(threadIdx.x) / most_thin_rows;
  const int j = static_cast<int>(threadIdx.x) % most_thin_rows;
  if (i >= part.rows || j >= part.columns) return;
  float total = 0;
  for (const auto& of_warp : of_warps) total += of_warp[i][j];
  (&part.sums.at<float>(i, j))[blockIdx.x * part.split_step] = total;
}

}  // namespace

void multiply_thin(const Operand& left, const Operand& right, const PartialSums& part, Index first_depth,
                   Index split_depth, cudaStream_t stream) {
  require(first_depth % thin_step == 0 && split_depth % thin_step == 0 && left.depth % thin_step == 0,
          "splits are whole steps");
  require(part.rows <= most_thin_rows && part.columns <= most_thin_rows, "both sides are thin");
  thin_product<<<part.splits, thin_warps * warp_size, 0, stream>>>(left, right, part, first_depth, split_depth);
}

}  // namespace corr::kernels
