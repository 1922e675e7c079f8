#include "math/moments.hpp"
#include "members.hpp"
#include "squares.cuh"

// A thread block takes a square of one member's pairs, unless none of its rows has a gap. It passes the rows' terms and
// masks through shared memory, 32 observations at a time, and each thread keeps the six sums of four pairs.
namespace corr::kernels {
namespace {

constexpr int warps = square_threads / warp_size;
constexpr int pairs_per_thread = square_side / warps;
/// math::is_doubtful counts on sums of at most 2,560 terms.
constexpr int longest_sum = 2048;

struct StagedRows {
  double terms[Square::cells];
  float masks[Square::cells];

  /// Rows and observations past the end count as gaps.
  __device__ void fill(const PanelView& panel, Index first_row, Index first_observation) {
    const Index k = first_observation + lane_index();
    for (int i = static_cast<int>(threadIdx.x) / warp_size; i < square_side; i += warps) {
      const Index row = first_row + i;
      const double value = row < panel.raw.rows && k < panel.raw.columns ? panel.raw.row(row)[k] : math::not_a_number;
      terms[Square::cell(i, lane_index())] = isfinite(value) ? panel.stats[row].centring.term(value) : 0;
      masks[Square::cell(i, lane_index())] = isfinite(value) ? 1 : 0;
    }
  }
};

__device__ bool has_gap(const PanelView& panel, Index row) {
  return row < panel.raw.rows && panel.stats[row].present < panel.raw.columns;
}

__device__ void add(math::PairSums& total, const math::PairSums& part) {
  total = {total.n + part.n,   total.a + part.a,   total.b + part.b,
           total.aa + part.aa, total.bb + part.bb, total.ab + part.ab};
}

__device__ void add_observations(const StagedRows& left, const StagedRows& right,
                                 math::PairSums (&sums)[pairs_per_thread]) {
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  for (int k = 0; k < square_side; ++k) {
    const double b = right.terms[Square::cell(lane_index(), k)];
    const bool has_b = right.masks[Square::cell(lane_index(), k)] != 0;
#pragma unroll
    for (int pair = 0; pair < pairs_per_thread; ++pair) {
      const int cell = Square::cell(warp + pair * warps, k);
      const double a = left.terms[cell];
      if (!has_b || left.masks[cell] == 0) continue;
      math::PairSums& own = sums[pair];
      own = {own.n + 1, own.a + a, own.b + b, fma(a, a, own.aa), fma(b, b, own.bb), fma(a, b, own.ab)};
    }
  }
}

/// The warp has one row against 32 columns, and each lane the sums of its pair if that is `wanted`. All lanes help with
/// a pair whose sums cancel.
__device__ math::PairValue value_in_row(const PanelView& left, const PanelView& right, Index i, Index j, bool wanted,
                                        const math::PairSums& sums, math::Moment moment, bool f64) {
  math::PairValue value;
  if (wanted) value = math::value_of(sums, moment, left.stats[i].centring.scale, right.stats[j].centring.scale);
  const bool doubtful = f64 ? math::is_doubtful<double>(sums, moment) : math::is_doubtful<float>(sums, moment);
  for (unsigned lanes = __ballot_sync(whole_warp, wanted && doubtful); lanes != 0; lanes &= lanes - 1) {
    const Index column = j - lane_index() + __ffs(static_cast<int>(lanes)) - 1;
    const math::PairValue exact =
        math::exact_pair(WarpTeam<>{}, moment, left.raw.row(i), left.stats[i].centring, right.raw.row(column),
                         right.stats[column].centring, left.raw.columns);
    if (column == j) value = exact;
  }
  return value;
}

__global__ void __launch_bounds__(square_threads)
    correct_gaps(PanelView all_left, PanelView all_right, math::Moment moment, Index min_overlap, MemberTiles tiles) {
  __shared__ StagedRows staged[2];
  const TileView tile = tiles[blockIdx.y];
  const PanelView left = member_of(all_left, blockIdx.y, tile.rows);
  const PanelView right = member_of(all_right, blockIdx.y, tile.columns);
  const Square square(tile.rows, tile.columns);
  if (tile.diagonal && square.left() < square.top()) return;
  const Index j = square.left() + lane_index();
  if (!__any_sync(whole_warp, has_gap(left, square.top() + lane_index()) || has_gap(right, j))) return;

  math::PairSums totals[pairs_per_thread];
  for (Index first = 0; first < left.raw.columns; first += longest_sum) {
    math::PairSums sums[pairs_per_thread];
    for (Index k = first; k < lesser(first + longest_sum, left.raw.columns); k += square_side) {
      __syncthreads();
      staged[0].fill(left, square.top(), k);
      staged[1].fill(right, square.left(), k);
      __syncthreads();
      add_observations(staged[0], staged[1], sums);
    }
#pragma unroll
    for (int pair = 0; pair < pairs_per_thread; ++pair) add(totals[pair], sums[pair]);
  }
#pragma unroll 1
  for (int pair = 0; pair < pairs_per_thread; ++pair) {
    const Index i = square.top() + threadIdx.x / warp_size + pair * warps;
    const bool wanted =
        i < tile.rows && j < tile.columns && !(tile.diagonal && j < i) && (has_gap(left, i) || has_gap(right, j));
    const math::PairSums& sums = totals[pair];
    const math::PairValue value =
        value_in_row(left, right, i, j, wanted && sums.n >= min_overlap, sums, moment, tile.f64);
    if (!wanted) continue;
    const bool same_row = tile.diagonal && i == j;
    tile.set_r(
        i, j,
        tile.f64 ? math::result_of<double>(value, moment, same_row) : math::result_of<float>(value, moment, same_row));
    tile.set(tile.n, i, j, static_cast<int>(sums.n));
  }
}

}  // namespace

void correct_member_gaps(const PanelView& left, const PanelView& right, math::Moment moment, Index min_overlap,
                         const MemberTiles& tiles, cudaStream_t stream) {
  const dim3 grid(count_squares(tiles.first.rows, tiles.first.columns), tiles.count);
  correct_gaps<<<grid, square_threads, 0, stream>>>(left, right, moment, min_overlap, tiles);
}

}  // namespace corr::kernels
