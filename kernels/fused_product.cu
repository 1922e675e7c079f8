#include "fused_product.hpp"
#include "hopper.cuh"
#include "teams.cuh"

// One thread block for each multiprocessor walks over 128 x 128 blocks of the result. One thread keeps the copy engine
// filling a ring of stages, and two warpgroups each multiply 64 rows of every stage.
namespace corr::kernels {
namespace {

using hopper::Address;
using hopper::Sums;

constexpr int side = FusedProduct::box_rows;
constexpr int box_depth = FusedProduct::box_depth;
constexpr int box_bytes = side * box_depth * 2;
enum Box { left_high, left_low, right_high, right_low, boxes };
constexpr int stages = 3;
constexpr int stage_bytes = boxes * box_bytes;
constexpr int swizzle_alignment = 1024;
constexpr int shared_bytes = stages * stage_bytes + swizzle_alignment;
constexpr int warpgroup = 128;
constexpr int multiplying_warps = 8;
/// Tensor cores truncate as they add, so their error grows with the length of a sum. After this many stages it moves
/// to ordinary registers, which round.
constexpr int stages_per_sum = 4;

/// This thread block's share of the work. It goes down strips of a few block rows, a column at a time, so that the
/// blocks that run together share their operands in L2.
class Walk {
 public:
  __device__ explicit Walk(const FusedProduct& product)
      : product_(product), block_rows_(count_of(product.rows, side)), block_columns_(count_of(product.columns, side)) {}

  __device__ bool next() {
    constexpr int strip_rows = 12;
    index_ += gridDim.x;
    for (; strip_ < block_rows_; strip_ += strip_rows) {
      const int height = lesser(strip_rows, block_rows_ - strip_);
      const int triangle = product_.diagonal ? height * (height + 1) / 2 : 0;
      const int first_whole = product_.diagonal ? strip_ + height : 0;
      const int blocks = triangle + height * (block_columns_ - first_whole);
      if (index_ >= blocks * product_.lanes) {
        index_ -= blocks * product_.lanes;
        continue;
      }
      lane = index_ / blocks;
      int place = index_ % blocks;
      int block_column = strip_;
      if (place < triangle) {
        for (int filled = 1; place >= filled; ++filled, ++block_column) place -= filled;
      } else {
        block_column = first_whole + (place - triangle) / height;
        place = (place - triangle) % height;
      }
      row = (strip_ + place) * side;
      column = block_column * side;
      return true;
    }
    return false;
  }

  __device__ int first_depth() const { return product_.first_depth + lane * product_.lane_depth; }
  __device__ int depth_stages() const {
    return lesser(product_.lane_depth, product_.low_offset - first_depth()) / box_depth;
  }

  int row = 0;
  int column = 0;
  int lane = 0;

 private:
  const FusedProduct& product_;
  int block_rows_;
  int block_columns_;
  int strip_ = 0;
  int index_ = static_cast<int>(blockIdx.x) - static_cast<int>(gridDim.x);
};

/// A position in the ring of stages.
struct Ring {
  Address data;
  Address barriers;
  int stage = 0;
  int parity = 0;

  __device__ Address box(Box which) const { return data + stage * stage_bytes + which * box_bytes; }
  __device__ Address filled() const { return barriers + 16 * stage; }
  __device__ Address emptied() const { return filled() + 8; }
  __device__ void advance() {
    if (++stage < stages) return;
    stage = 0;
    parity ^= 1;
  }
};

__device__ void load_operands(const CUtensorMap& left, const CUtensorMap& right, const FusedProduct& product,
                              Ring ring) {
  const int loaded_rows = FusedProduct::box_height(product.rows) + FusedProduct::box_height(product.columns);
  const int loaded_bytes = 2 * loaded_rows * (box_bytes / side);
  for (Walk walk(product); walk.next();) {
    const int end = walk.first_depth() + walk.depth_stages() * box_depth;
    for (int depth = walk.first_depth(); depth < end; depth += box_depth, ring.advance()) {
      hopper::wait(ring.emptied(), ring.parity ^ 1);
      hopper::arrive_expecting(ring.filled(), loaded_bytes);
      hopper::load_box(ring.box(left_high), left, depth, walk.row, ring.filled());
      hopper::load_box(ring.box(right_high), right, depth, walk.column, ring.filled());
      hopper::load_box(ring.box(left_low), left, product.low_offset + depth, walk.row, ring.filled());
      hopper::load_box(ring.box(right_low), right, product.low_offset + depth, walk.column, ring.filled());
    }
  }
}

__device__ __forceinline__ void start_stage(Sums& sums, Ring& ring, int half, int keep) {
  constexpr int step_bytes = 16 * 2;
  const Address own_rows = half * (box_bytes / 2);
  const auto multiply = [&](Box left, Box right, int keep_first) {
#pragma unroll
    for (int offset = 0; offset < box_depth * 2; offset += step_bytes) {
      hopper::multiply(sums, hopper::describe(ring.box(left) + own_rows + offset),
                       hopper::describe(ring.box(right) + offset), offset == 0 ? keep_first : 1);
    }
  };
  hopper::wait(ring.filled(), ring.parity);
  hopper::begin_products();
  multiply(left_low, right_high, keep);
  multiply(left_high, right_low, 1);
  multiply(left_high, right_high, 1);
  hopper::commit_products();
}

__device__ void release(Address emptied) {
  if (lane_index() == 0) hopper::arrive(emptied);
}

/// For a warpgroup whose rows are all past the end: it leaves the tensor cores to the other.
__device__ void skip_block(Ring& ring, int depth_stages) {
  for (int stage = 0; stage < depth_stages; ++stage, ring.advance()) {
    hopper::wait(ring.filled(), ring.parity);
    __syncwarp();
    release(ring.emptied());
  }
}

__device__ __forceinline__ void sum_block(Sums& total, Ring& ring, int half, int depth_stages) {
  Sums sums;
#pragma unroll
  for (float& value : total.value) value = 0;
  for (int done = 0; done < depth_stages; done += stages_per_sum) {
    const int count = lesser(stages_per_sum, depth_stages - done);
    start_stage(sums, ring, half, 0);
    for (int stage = 1; stage < count; ++stage) {
      const Address previous = ring.emptied();
      ring.advance();
      start_stage(sums, ring, half, 1);
      hopper::await_products<1>();
      release(previous);
    }
    hopper::await_products<0>();
    hopper::pin(sums);
    release(ring.emptied());
    ring.advance();
#pragma unroll
    for (int k = 0; k < Sums::count; ++k) total.value[k] += sums.value[k];
  }
}

/// Straight from registers: each warp's stores fill whole 32-byte sectors, of the block and of its mirror image.
__device__ __forceinline__ void store_block(Sums& total, const FusedProduct& product, const Walk& walk, int half) {
  const int row = walk.row + half * 64 + static_cast<int>(threadIdx.x % warpgroup) / warp_size * 16 + lane_index() / 4;
  const int column = walk.column + lane_index() % 4 * 2;
  const Index stride = product.out.stride;
  float* const direct = &product.out.at<float>(row, column) + walk.lane * product.lane_step;
  float* const mirror = &product.out.at<float>(column, row);
  const bool mirrored = product.finished && product.diagonal;
  if (product.finished) {
    constexpr float unscale = 1 / (Operand::split_scale * Operand::split_scale);
#pragma unroll
    for (float& value : total.value) value = hopper::clamp_correlation(value * unscale);
  }

  const bool inside = walk.row + side <= product.rows && walk.column + side <= product.columns;
  if (inside && !(mirrored && walk.row == walk.column) && stride % 2 == 0 &&
      reinterpret_cast<std::uintptr_t>(direct) % sizeof(float2) == 0) {
#pragma unroll
    for (int k = 0; k < Sums::count; k += 2) {
      *reinterpret_cast<float2*>(direct + k / 2 % 2 * 8 * stride + k / 4 * 8) = {total.value[k], total.value[k + 1]};
    }
    if (!mirrored) return;
#pragma unroll
    for (int k = 0; k < Sums::count; ++k) mirror[(k / 4 * 8 + k % 2) * stride + k / 2 % 2 * 8] = total.value[k];
    return;
  }
#pragma unroll
  for (int k = 0; k < Sums::count; ++k) {
    const int down = k / 2 % 2 * 8;
    const int across = k / 4 * 8 + k % 2;
    const int past_diagonal = mirrored ? column + across - (row + down) : 1;
    if (row + down >= product.rows || column + across >= product.columns || past_diagonal < 0) continue;
    const float value = past_diagonal == 0 && !isnan(total.value[k]) ? 1 : total.value[k];
    direct[down * stride + across] = value;
    if (mirrored) mirror[across * stride + down] = value;
  }
}

__global__ void __launch_bounds__(3 * warpgroup, 1)
    fused_product(const __grid_constant__ CUtensorMap left, const __grid_constant__ CUtensorMap right,
                  const __grid_constant__ FusedProduct product) {
  extern __shared__ unsigned char storage[];
  __shared__ std::uint64_t barriers[2 * stages];
  const auto start = static_cast<Address>(__cvta_generic_to_shared(storage));
  Ring ring{(start + swizzle_alignment - 1) / swizzle_alignment * swizzle_alignment,
            static_cast<Address>(__cvta_generic_to_shared(barriers))};
  if (threadIdx.x == 0) {
    for (Ring each = ring; each.parity == 0; each.advance()) {
      hopper::init_barrier(each.filled(), 1);
      hopper::init_barrier(each.emptied(), multiplying_warps);
    }
    hopper::publish_barriers();
  }
  __syncthreads();

  // Through a shuffle, so that the compiler knows it to be the same across the warp.
  const int role = __shfl_sync(whole_warp, static_cast<int>(threadIdx.x) / warpgroup, 0);
  if (role == 2) {
    hopper::shrink_registers<40>();
    if (threadIdx.x % warpgroup == 0) load_operands(left, right, product, ring);
  } else {
    hopper::grow_registers<232>();
    for (Walk walk(product); walk.next();) {
      if (walk.row + role * side / 2 >= product.rows) {
        skip_block(ring, walk.depth_stages());
        continue;
      }
      Sums total;
      sum_block(total, ring, role, walk.depth_stages());
      store_block(total, product, walk, role);
    }
  }
}

}  // namespace

void multiply_fused(const CUtensorMap& left, const CUtensorMap& right, const FusedProduct& product, int multiprocessors,
                    cudaStream_t stream) {
  const Index blocks = count_of(product.rows, side) * count_of(product.columns, side) * product.lanes;
  cudaFuncSetAttribute(fused_product, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  fused_product<<<lesser<Index>(blocks, multiprocessors), 3 * warpgroup, shared_bytes, stream>>>(left, right, product);
}

}  // namespace corr::kernels
