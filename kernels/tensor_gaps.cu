#include <cuda_fp16.h>

#include <climits>

#include "precondition.hpp"
#include "squares.cuh"
#include "tensor_gaps.hpp"

namespace corr::kernels {
namespace {

/// The largest power of two that fp16 holds, since no square is above 1.
constexpr float square_scale = 0x1p15F;

__device__ void store_halves(float2 values, __half2& high, __half2& low) {
  const __half2 rounded = __float22half2_rn(values);
  high = rounded;
  low = __floats2half2_rn(values.x - __low2float(rounded), values.y - __high2float(rounded));
}

/// A block for each row, and two neighbouring observations at a time for each thread.
template <class T>
__global__ void gather(PanelView panel, RowList rows, Index first, GapOperands out) {
  const Index row = rows[blockIdx.x];
  const T* values = static_cast<const T*>(panel.raw.row(row).data) + first;
  const math::RowStats stats = panel.stats[row];
  const double factor = stats.norm > 0 ? 1 / stats.norm : 0;
  const int inside = static_cast<int>(lesser(out.depth, panel.raw.columns - first));
  const auto row_of = [&](GapOperand which) { return reinterpret_cast<__half2*>(out.row(which, blockIdx.x)); };
  struct Pair {
    T x;
    T y;
  };
  const auto load = [&](int k) {
    const auto value = [&](int place) { return place < inside ? values[place] : static_cast<T>(math::not_a_number); };
    return Pair{value(2 * k), value(2 * k + 1)};
  };
  const auto unit = [&](T value) {
    return isfinite(value) ? static_cast<float>(stats.centring.term(value) * factor) : 0.0F;
  };
  const int half = static_cast<int>(out.depth / 2);
  float total = 0;
  BlockTeam{}.for_loaded<4>(half, load, [&](int k, Pair pair) {
    const float2 z{unit(pair.x), unit(pair.y)};
    total += z.x + z.y;
    store_halves({z.x * Operand::halves_scale, z.y * Operand::halves_scale}, row_of(operand_terms)[k],
                 row_of(operand_terms)[half + k]);
    store_halves({z.x * z.x * square_scale, z.y * z.y * square_scale}, row_of(operand_squares)[half + k],
                 row_of(operand_squares)[k]);
    row_of(operand_masks)[k] = row_of(operand_masks)[half + k] =
        __floats2half2_rn(2 * k < inside && !isfinite(pair.x), 2 * k + 1 < inside && !isfinite(pair.y));
  });
  total = BlockTeam{}.sum(total);
  if (threadIdx.x != 0) return;
  RowTotals& totals = out.totals[blockIdx.x];
  totals = {factor == 0  ? static_cast<float>(math::not_a_number)
            : first == 0 ? total
                         : totals.terms + total,
            stats.present};
}

struct Products {
  float of[gap_product_count];
};

struct Cell {
  float r;
  int n;
  bool doubtful;
};

__device__ Cell estimate_cell(const Products& products, RowTotals left, RowTotals right, int observations,
                              const math::GapErrorModel& model, int min_overlap) {
  const int n = left.present + right.present - observations + static_cast<int>(products.of[product_masks]);
  if (n < min_overlap || isnan(left.terms + right.terms)) return {static_cast<float>(math::not_a_number), n, false};
  const auto side = [&](RowTotals totals, GapProduct terms, GapProduct squares) {
    // Pearson's terms add up to exactly 0, and their computed total is only rounding error.
    const float total = model.is_centred() ? 0 : totals.terms;
    return math::OverlapSide{total - products.of[terms] * (1 / Operand::halves_scale),
                             1 - products.of[squares] * (1 / square_scale), static_cast<float>(totals.present - n)};
  };
  const math::GapEstimate estimate =
      model.estimate(products.of[product_terms] * (1 / (Operand::halves_scale * Operand::halves_scale)),
                     side(left, product_left_terms, product_left_squares),
                     side(right, product_right_terms, product_right_squares), static_cast<float>(n));
  return {math::clamp_correlation(estimate.r), n, !estimate.trusted};
}

/// A block for each square of pairs. On a diagonal tile it also writes their mirror image, through shared memory.
/// Places in the lists and in the products are 32-bit, because it has as much arithmetic as it has time for.
__global__ void __launch_bounds__(square_threads) estimate(PairList pairs, GapSums sums, math::GapErrorModel model,
                                                           int min_overlap, TileView tile, DoubtfulPairs doubtful) {
  constexpr int warps = square_threads / warp_size;
  constexpr int turns = square_side / warps;
  __shared__ float turned_r[Square::cells];
  __shared__ int turned_n[Square::cells];
  const int rows = static_cast<int>(pairs.left.count);
  const int columns = static_cast<int>(pairs.right.count);
  const int top = blockIdx.y * square_side;
  const int start = blockIdx.x * square_side;
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  const int lane = lane_index();
  // How far the square's cell (0, 0) lies right of the diagonal. Off a diagonal tile, every cell does.
  const int offset = tile.diagonal ? static_cast<int>(pairs.right.first - pairs.left.first) + start - top : square_side;
  if (offset <= -square_side) return;

  // All loads start before the first store. Those past an edge repeat the last row or column.
  const auto left_at = [&](int k) { return lesser(top + k, rows - 1); };
  const auto right_at = [&](int k) { return lesser(start + k, columns - 1); };
  const int own_i = static_cast<int>(pairs.left[left_at(lane)]);
  const int own_j = static_cast<int>(pairs.right[right_at(lane)]);
  const RowTotals right = sums.right[right_at(lane)];
  const auto stride = static_cast<unsigned>(sums.products.stride);
  Products products[turns];
  RowTotals left[turns];
#pragma unroll
  for (int turn = 0; turn < turns; ++turn) {
    const unsigned a = left_at(turn * warps + warp);
    left[turn] = sums.left[a];
#pragma unroll
    for (unsigned which = 0; which < gap_product_count; ++which) {
      products[turn].of[which] =
          static_cast<const float*>(sums.products.data)[(which * rows + a) * stride + right_at(lane)];
    }
  }
  const auto store = [&](int i, int j, float r, int n) {
    tile.r.at<float>(i, j) = r;
    if (tile.n.data != nullptr) tile.n.at<int>(i, j) = n;
  };
#pragma unroll
  for (int turn = 0; turn < turns; ++turn) {
    const int down = turn * warps + warp;
    const int past_diagonal = offset + lane - down;
    const bool wanted = top + down < rows && start + lane < columns && past_diagonal >= 0;
    const Cell found =
        estimate_cell(products[turn], left[turn], right, static_cast<int>(sums.observations), model, min_overlap);
    const unsigned lanes = __ballot_sync(whole_warp, wanted && found.doubtful);
    if (lanes != 0 && lane == 0) doubtful.runs[atomicAdd(doubtful.count, 1)] = {top + down, start, lanes};
    const float r = past_diagonal == 0 && !isnan(found.r) ? 1 : found.r;
    turned_r[Square::cell(down, lane)] = r;
    turned_n[Square::cell(down, lane)] = found.n;
    const int i = __shfl_sync(whole_warp, own_i, down);
    if (wanted) store(i, own_j, r, found.n);
  }
  if (!tile.diagonal) return;
  __syncthreads();
#pragma unroll
  for (int turn = 0; turn < turns; ++turn) {
    const int across = turn * warps + warp;
    const int j = __shfl_sync(whole_warp, own_j, across);
    if (top + lane < rows && start + across < columns && offset + across - lane > 0) {
      store(j, own_i, turned_r[Square::cell(lane, across)], turned_n[Square::cell(lane, across)]);
    }
  }
}

}  // namespace

void gather_halves(const PanelView& panel, const RowList& rows, Index first, const GapOperands& out,
                   cudaStream_t stream) {
  require(out.depth % 2 == 0 && out.depth <= math::GapErrorModel::stretch_depth, "a stretch is as the model assumes");
  require(rows.count <= out.rows && first < panel.raw.columns, "the stretch exists, and fits");
  (panel.raw.f64 ? gather<double> : gather<float>)<<<rows.count, out.depth <= 256 ? warp_size : 128, 0, stream>>>(
      panel, rows, first, out);
}

void estimate_pairs(const PairList& pairs, const GapSums& sums, const math::GapErrorModel& model, Index min_overlap,
                    const TileView& tile, const DoubtfulPairs& doubtful, cudaStream_t stream) {
  require(!tile.f64, "fp16 products give only float32 results");
  require(sums.observations <= longest_counted_in_float, "float32 counts the shared gaps exactly");
  require(gap_product_count * pairs.left.count * sums.products.stride <= INT_MAX, "the products have 32-bit places");
  cudaMemsetAsync(doubtful.count, 0, sizeof *doubtful.count, stream);
  const dim3 squares(ceil_div(pairs.right.count, square_side), ceil_div(pairs.left.count, square_side));
  estimate<<<squares, square_threads, 0, stream>>>(
      pairs, sums, model, static_cast<int>(lesser<Index>(min_overlap, INT_MAX)), tile, doubtful);
}

}  // namespace corr::kernels
