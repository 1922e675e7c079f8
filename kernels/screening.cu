#include "fused_product.hpp"
#include "precondition.hpp"
#include "screening.hpp"
#include "stage_pipeline.cuh"
#include "tile_scheduler.cuh"

// Built as the fused product is, but with blocks of 256 x 128: a single product needs larger ones to stay ahead of L2.
// Each consumer warpgroup takes 128 of the rows, in two accumulators.
namespace corr::kernels {
namespace {

using hopper::Accumulator;
using hopper::Address;
using hopper::warpgroup_threads;

constexpr int side = FusedProduct::box_rows;
constexpr int box_depth = FusedProduct::box_depth;
constexpr int box_bytes = side * box_depth * 2;
enum Box { upper_left, lower_left, right_side, boxes };
constexpr int consumer_warps = 8;
static_assert(ScreenScratch::block_rows == 2 * side && Marks::partners == side);

using Pipeline = StagePipeline<4, boxes * box_bytes>;
using Scheduler = TileScheduler<side>;

/// The scheduler's blocks are square, so it is shown half of the rows.
__device__ Scheduler schedule(const Screen& screen) { return {(screen.rows + 1) / 2, screen.columns, false}; }

__device__ void produce(const CUtensorMap& left, const CUtensorMap& right, const Screen& screen, Pipeline pipeline) {
  for (Scheduler block = schedule(screen); block.next();) {
    for (int depth = 0; depth < screen.depth; depth += box_depth, pipeline.advance()) {
      pipeline.acquire(boxes * box_bytes);
      hopper::tma_load(pipeline.stage() + right_side * box_bytes, right, depth, block.column, pipeline.full());
      hopper::tma_load(pipeline.stage() + upper_left * box_bytes, left, depth, 2 * block.row, pipeline.full());
      hopper::tma_load(pipeline.stage() + lower_left * box_bytes, left, depth, 2 * block.row + side, pipeline.full());
    }
  }
}

__device__ __forceinline__ void start_stage(Accumulator (&sums)[2], const Pipeline& pipeline, int own_box, int keep) {
  constexpr int step_bytes = 16 * 2;
  pipeline.wait_until_full();
  hopper::wgmma_fence();
#pragma unroll
  for (int offset = 0; offset < box_depth * 2; offset += step_bytes) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const Address rows = pipeline.stage() + own_box * box_bytes + half * (box_bytes / 2);
      hopper::wgmma(sums[half], hopper::matrix_descriptor(rows + offset),
                    hopper::matrix_descriptor(pipeline.stage() + right_side * box_bytes + offset),
                    offset == 0 ? keep : 1);
    }
  }
  hopper::wgmma_commit();
}

__device__ __forceinline__ void main_loop(Accumulator (&sums)[2], Pipeline& pipeline, int own_box, int stages) {
  start_stage(sums, pipeline, own_box, 0);
  for (int stage = 1; stage < stages; ++stage) {
    const Address previous = pipeline.empty();
    pipeline.advance();
    start_stage(sums, pipeline, own_box, 1);
    hopper::wgmma_wait<1>();
    Pipeline::release(previous);
  }
  hopper::wgmma_wait<0>();
  hopper::fence_accumulator(sums[0]);
  hopper::fence_accumulator(sums[1]);
  Pipeline::release(pipeline.empty());
  pipeline.advance();
}

/// A thread's share of its warpgroup's 128 x 128 sums: 4 rows by 32 columns.
struct Fragment {
  static constexpr int rows = 4;
  static constexpr int columns = 32;

  int first_row;
  int first_column;

  __device__ static int warp() { return static_cast<int>(threadIdx.x % warpgroup_threads) / warp_size; }
  __device__ int row(int i) const { return first_row + i / 2 * 64 + warp() * 16 + i % 2 * 8 + lane_index() / 4; }
  __device__ int column(int j) const { return first_column + j / 2 * 8 + lane_index() % 4 * 2 + j % 2; }
  __device__ static float sum(const Accumulator (&sums)[2], int i, int j) {
    return sums[i / 2].value[j / 2 * 4 + i % 2 * 2 + j % 2];
  }
};

/// Past the tile's edge nothing reaches the cut.
__device__ float cut_of(const Cuts& cuts, int index, int count) {
  return index >= count ? static_cast<float>(math::infinity) : cuts.each != nullptr ? cuts.each[index] : cuts.all;
}

/// Builds words of marks, a bit at a time from the highest.
template <bool ByMagnitude>
struct Marker {
  float sign;
  float margin;

  /// The cut less the margin, on the scale of the sums.
  __device__ float lowered(float cut) const { return (cut - margin) * (Operand::halves_scale * Operand::halves_scale); }

  /// The sign of cut - strength is the mark, which takes two instructions. A GPU's NaN is positive, so it gets none.
  __device__ unsigned append(unsigned word, float sum, float cut) const {
    const float shortfall = ByMagnitude ? cut - fabsf(sum) : fmaf(-sign, sum, cut);
    return __funnelshift_l(__float_as_uint(shortfall), word, 1);
  }
};

/// The 8 lanes that share their columns each hold 8 groups of 4 bits. Lane g gets group g of them all.
__device__ unsigned transpose_groups(unsigned word) {
#pragma unroll
  for (int distance = 16; distance >= 4; distance /= 2) {
    const unsigned low = distance == 16 ? 0x0000ffff : distance == 8 ? 0x00ff00ff : 0x0f0f0f0f;
    const unsigned other = __shfl_xor_sync(whole_warp, word, distance);
    word = (lane_index() & distance) != 0 ? (word & ~low) | (other >> distance & low)
                                          : (word & low) | (other << distance & ~low);
  }
  return word;
}

/// Both of these return how many marks this thread has stored.
template <class Marker>
__device__ __forceinline__ int mark_rows(const Accumulator (&sums)[2], const Fragment& own, const float* cuts,
                                         const Marker& marker, const Plane& marks) {
  int count = 0;
#pragma unroll
  for (int i = 0; i < Fragment::rows; ++i) {
    const float cut = marker.lowered(cuts[i]);
    unsigned word = 0;
#pragma unroll
    for (int j = Fragment::columns - 1; j >= 0; --j) word = marker.append(word, Fragment::sum(sums, i, j), cut);
    marks.at<Marks>(own.first_column / side, own.row(i)).word[lane_index() % 4] = word;
    count += __popc(word);
  }
  return count;
}

template <class Marker>
__device__ __forceinline__ int mark_columns(const Accumulator (&sums)[2], const Fragment& own, const float* cuts,
                                            const Marker& marker, const Plane& marks) {
  int count = 0;
#pragma unroll
  for (int first = 0; first < Fragment::columns; first += 8) {
    unsigned word = 0;
#pragma unroll
    for (int j = first + 7; j >= first; --j) {
      const float cut = marker.lowered(cuts[j]);
#pragma unroll
      for (int i = Fragment::rows - 1; i >= 0; --i) word = marker.append(word, Fragment::sum(sums, i, j), cut);
    }
    word = transpose_groups(word);
    marks.at<Marks>(own.first_row / side, own.column(first + lane_index() / 4)).word[Fragment::warp()] = word;
    count += __popc(word);
  }
  return count;
}

template <bool ByMagnitude, bool MarksColumns>
__device__ __forceinline__ void mark_blocks(const Screen& screen, float margin, Pipeline& pipeline, int own_box) {
  const Marker<ByMagnitude> marker{static_cast<float>(screen.sign), margin};
  unsigned count = 0;
  for (Scheduler block = schedule(screen); block.next();) {
    const Fragment own{2 * block.row + own_box * side, block.column};
    // Loaded before the products, which hide the wait for them.
    float row_cuts[Fragment::rows];
    float column_cuts[Fragment::columns];
#pragma unroll
    for (int i = 0; i < Fragment::rows; ++i) row_cuts[i] = cut_of(screen.row_cuts, own.row(i), screen.rows);
#pragma unroll
    for (int j = 0; MarksColumns && j < Fragment::columns; ++j) {
      column_cuts[j] = cut_of(screen.column_cuts, own.column(j), screen.columns);
    }
    Accumulator sums[2];
    main_loop(sums, pipeline, own_box, screen.depth / box_depth);
    count += mark_rows(sums, own, row_cuts, marker, screen.scratch.of_rows);
    if (MarksColumns) count += mark_columns(sums, own, column_cuts, marker, screen.scratch.of_columns);
  }
  count = __reduce_add_sync(whole_warp, count);
  if (lane_index() == 0) atomicAdd(&screen.scratch.counts[screen.turn], count);
}

/// Gives each warpgroup its role. The two consumers call consume(pipeline, own_box).
template <class Consume>
__device__ __forceinline__ void take_roles(const CUtensorMap& left, const CUtensorMap& right, const Screen& screen,
                                           Consume consume) {
  extern __shared__ unsigned char storage[];
  Pipeline pipeline(storage, consumer_warps);
  const int role = __shfl_sync(whole_warp, static_cast<int>(threadIdx.x) / warpgroup_threads, 0);
  if (role == 2) {
    hopper::shrink_registers<40>();
    if (threadIdx.x % warpgroup_threads == 0) produce(left, right, screen, pipeline);
  } else {
    hopper::grow_registers<232>();
    consume(pipeline, role);
  }
}

template <bool ByMagnitude, bool MarksColumns>
__global__ void __launch_bounds__(3 * warpgroup_threads, 1)
    mark_tile(const __grid_constant__ CUtensorMap left, const __grid_constant__ CUtensorMap right,
              const __grid_constant__ Screen screen, float margin) {
  if (global_thread() == 0) screen.scratch.counts[1 - screen.turn] = 0;
  take_roles(left, right, screen, [&](Pipeline& pipeline, int own_box) {
    mark_blocks<ByMagnitude, MarksColumns>(screen, margin, pipeline, own_box);
  });
}

/// Each consumer warpgroup counts in shared memory, and adds to the totals once, at its end.
__global__ void __launch_bounds__(3 * warpgroup_threads, 1)
    bin_tile(const __grid_constant__ CUtensorMap left, const __grid_constant__ CUtensorMap right,
             const __grid_constant__ Screen screen, MagnitudeCounts magnitudes) {
  constexpr int bins = MagnitudeCounts::bins;
  constexpr float sum_of_one = Operand::halves_scale * Operand::halves_scale;
  __shared__ unsigned counts[2][bins];
  BlockTeam{}.for_each(bins, [&](Index bin) { counts[0][bin] = counts[1][bin] = 0; });
  take_roles(left, right, screen, [&](Pipeline& pipeline, int own_box) {
    const float cut = (screen.row_cuts.all - magnitudes.margin) * sum_of_one;
    for (Scheduler block = schedule(screen); block.next();) {
      Accumulator sums[2];
      main_loop(sums, pipeline, own_box, screen.depth / box_depth);
#pragma unroll
      for (int k = 0; k < 2 * Accumulator::count; ++k) {
        const float magnitude = fabsf(sums[k / Accumulator::count].value[k % Accumulator::count]);
        if (magnitude >= cut) {
          atomicAdd(&counts[own_box][lesser(static_cast<int>(magnitude * (bins / sum_of_one)), bins - 1)], 1);
        }
      }
    }
    hopper::sync_warpgroup(own_box);
    for (unsigned bin = threadIdx.x % warpgroup_threads; bin < bins; bin += warpgroup_threads) {
      if (counts[own_box][bin] > 0) atomicAdd(&magnitudes.counts[bin], counts[own_box][bin]);
    }
  });
}

template <class Kernel, class Last>
void launch(Kernel kernel, const CUtensorMap& left, const CUtensorMap& right, const Screen& screen, Last last,
            int multiprocessors, cudaStream_t stream) {
  require(screen.rows >= side && screen.columns >= side, "a screened tile fills its boxes");
  require(Index{screen.rows} * screen.columns < Index{1} << 30, "a tile's marks can be counted in 32 bits");
  const Index blocks = ceil_div(screen.rows, ScreenScratch::block_rows) * ceil_div(screen.columns, side);
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, Pipeline::shared_bytes);
  kernel<<<lesser<Index>(blocks, multiprocessors), 3 * warpgroup_threads, Pipeline::shared_bytes, stream>>>(
      left, right, screen, last);
}

}  // namespace

void screen(const CUtensorMap& left, const CUtensorMap& right, const Screen& screen, int multiprocessors,
            cudaStream_t stream) {
  const auto by_magnitude = screen.marks_columns ? mark_tile<true, true> : mark_tile<true, false>;
  const auto by_sign = screen.marks_columns ? mark_tile<false, true> : mark_tile<false, false>;
  launch(screen.sign == 0 ? by_magnitude : by_sign, left, right, screen, screening_margin(screen.depth),
         multiprocessors, stream);
}

void screen_into_bins(const CUtensorMap& left, const CUtensorMap& right, const Screen& screen,
                      const MagnitudeCounts& magnitudes, int multiprocessors, cudaStream_t stream) {
  require(screen.row_cuts.all > magnitudes.margin, "the zeros that pad a tile stay below the cut");
  launch(bin_tile, left, right, screen, magnitudes, multiprocessors, stream);
}

}  // namespace corr::kernels
