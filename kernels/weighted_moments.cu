#include "math/weighted_pairs.hpp"
#include "member_weights.hpp"
#include "unit_rows.cuh"
#include "warp_rows.cuh"
#include "weighted_moments.hpp"

namespace corr::kernels {
namespace {

constexpr int threads = 256;
/// Past this length, even adding up the chunks of a product can cost a float64 result its accuracy.
constexpr Index longest_trusted = 1 << 22;

/// The whole warp calls it.
template <class T>
__device__ void write_weighted_unit_row(const PanelView& panel, Index index, math::Moment moment, math::Weights weights,
                                        double divisor, Index min_overlap) {
  const T* row = static_cast<const T*>(panel.raw.row(index).data);
  const Index columns = panel.raw.columns;
  math::RowStats stats = math::measure_own(RowWarp{}, row, columns, weights, moment != math::Moment::cosine).stats;
  if (stats.present < columns) note_gaps(WarpTeam<>{}, row, panel, index, stats.present);

  const double factor = math::unit_factor(stats, moment, columns, min_overlap);
  const double scale = panel.operand.format == Operand::Format::fp16_halves ? Operand::halves_scale : 1;
  const bool f64 = panel.operand.format == Operand::Format::f64;
  const auto unit = [&](Index k) {
    return k < columns ? scale * math::weighted_unit(stats.centring.deviation(row[k]), weights.roots[k], factor, f64)
                       : 0 * factor;
  };
  void* out = panel.operand.row(index);
  WarpTeam<>{}.for_each(panel.operand.depth / 2, [&](Index k) {
    store_pair(panel.operand, out, static_cast<int>(k), unit(2 * k), unit(2 * k + 1));
  });

  if (lane_index() != 0) return;
  // From here on only RowStats::spread reads the norm, and it divides by the count less one.
  stats.norm *= sqrt((stats.present - 1) / divisor);
  panel.stats[index] = stats;
  if (stats.constant) note_constant_row(panel.summary, index);
}

template <class T>
__global__ void __launch_bounds__(threads)
    write_weighted_units(PanelView panel, math::Moment moment, math::Weights weights, double divisor,
                         Index min_overlap) {
  const Index index = WarpTeam<>::index();
  if (index < panel.raw.rows) write_weighted_unit_row<T>(panel, index, moment, weights, divisor, min_overlap);
}

template <class T>
__global__ void __launch_bounds__(threads)
    write_members_units(PanelView panel, Index rows, math::Moment moment, MemberWeights weights, Index min_overlap) {
  const Index index = WarpTeam<>::index();
  if (index >= panel.raw.rows) return;
  write_weighted_unit_row<T>(panel, index, moment, weights[index / rows], weights.divisor(index / rows), min_overlap);
}

__global__ void gather_weighted(PanelView panel, RowList rows, math::Weights weights, Index first, Index depth,
                                double* stack) {
  const Index row = rows[blockIdx.x];
  const RawRow values = panel.raw.row(row);
  const math::Centring centring = panel.stats[row].centring;
  const Plane out{stack, depth};
  BlockTeam{}.for_each(depth, [&](Index k) {
    const double value = first + k < panel.raw.columns ? values[first + k] : math::not_a_number;
    const bool present = isfinite(value);
    const double term = present ? centring.deviation(value) : 0;
    const double root = present ? weights.roots[first + k] : 0;
    const auto put = [&](int matrix, double entry) { out.at<double>(matrix * rows.count + blockIdx.x, k) = entry; };
    put(stacked_squares, root * term * term);
    put(stacked_terms, root * term);
    put(stacked_masks, root);
    put(stacked_count, present ? 1 : 0);
    put(stacked_count + 1, present ? weights.values[first + k] : 0);
  });
}

/// Kept out of line, so that the rare and long path does not take the registers of the other.
__device__ __noinline__ math::PairValue recompute_weighted(math::Moment moment, RawRow a, RawRow b,
                                                           math::Weights weights, Index columns) {
  return math::exact_weighted_pair(RowWarp{}, moment, a, b, weights, columns);
}

__device__ void set_weighted_pair(const TileView& tile, Index i, Index j, const math::PairValue& value,
                                  math::Moment moment, int shared) {
  const bool same_row = tile.diagonal && i == j;
  tile.set_r(
      i, j,
      tile.f64 ? math::result_of<double>(value, moment, same_row) : math::result_of<float>(value, moment, same_row));
  tile.set(tile.n, i, j, shared);
}

/// A lane for each pair. The whole warp helps with one whose sums cancel or underflow.
__global__ void __launch_bounds__(threads)
    finish_weighted(PanelView left, PanelView right, PairList pairs, Plane summed, math::Weights weights,
                    math::Moment moment, Index min_overlap, TileView tile) {
  const Index a = global_thread() / pairs.right.count;
  const Index b = global_thread() % pairs.right.count;
  const bool wanted = a < pairs.left.count && !(tile.diagonal && pairs.right.first + b < pairs.left.first + a);
  const Index i = wanted ? pairs.left[a] : 0;
  const Index j = wanted ? pairs.right[b] : 0;
  const auto sum = [&](int which) { return wanted ? summed.at<double>(which * pairs.left.count + a, b) : 0; };
  const double count = sum(summed_count);

  math::PairValue value;
  bool doubtful = false;
  if (wanted && count >= min_overlap) {
    const math::PairSums sums{sum(summed_n),  sum(summed_a),  sum(summed_b),
                              sum(summed_aa), sum(summed_bb), sum(summed_ab)};
    const math::OverlapWeights shared{sums.n, moment == math::Moment::covariance ? sum(summed_count + 1) : 0};
    doubtful = !shared.suit(moment) ||
               (tile.f64 ? left.raw.columns > longest_trusted || math::is_doubtful<double>(sums, moment)
                         : math::is_doubtful<float>(sums, moment));
    value = math::weighted_value_of(sums, shared.divisor(), moment, left.stats[i].centring.scale,
                                    right.stats[j].centring.scale);
  }
  for (unsigned waiting = __ballot_sync(whole_warp, doubtful); waiting != 0; waiting &= waiting - 1) {
    const int owner = __ffs(static_cast<int>(waiting)) - 1;
    const math::PairValue exact =
        recompute_weighted(moment, left.raw.row(__shfl_sync(whole_warp, i, owner)),
                           right.raw.row(__shfl_sync(whole_warp, j, owner)), weights, left.raw.columns);
    if (lane_index() == owner) value = exact;
  }
  if (wanted) set_weighted_pair(tile, i, j, value, moment, static_cast<int>(count));
}

/// A lane for each pair of a member. The whole warp takes those with a gap, one after the other.
__global__ void __launch_bounds__(threads)
    correct_members_gaps(PanelView all_left, PanelView all_right, math::Moment moment, MemberWeights weights,
                         Index min_overlap, MemberTiles tiles) {
  const TileView tile = tiles[blockIdx.y];
  const PanelView left = member_of(all_left, blockIdx.y, tile.rows);
  const PanelView right = member_of(all_right, blockIdx.y, tile.columns);
  const Index observations = left.raw.columns;
  const Index i = global_thread() / tile.columns;
  const Index j = global_thread() % tile.columns;
  const bool wanted = i < tile.rows && !(tile.diagonal && j < i) &&
                      (left.stats[i].present < observations || right.stats[j].present < observations);
  math::PairValue value;
  int shared = 0;
  for (unsigned waiting = __ballot_sync(whole_warp, wanted); waiting != 0; waiting &= waiting - 1) {
    const int owner = __ffs(static_cast<int>(waiting)) - 1;
    const RawRow a = left.raw.row(__shfl_sync(whole_warp, i, owner));
    const RawRow b = right.raw.row(__shfl_sync(whole_warp, j, owner));
    const double count = RowWarp{}.total(observations, [&](Index k) { return isfinite(a[k]) && isfinite(b[k]); });
    const math::PairValue exact =
        count >= min_overlap ? recompute_weighted(moment, a, b, weights[blockIdx.y], observations) : math::PairValue{};
    if (lane_index() == owner) value = exact, shared = static_cast<int>(count);
  }
  if (wanted) set_weighted_pair(tile, i, j, value, moment, shared);
}

}  // namespace

void normalize_weighted_members(const PanelView& panel, Index rows, math::Moment moment, const MemberWeights& weights,
                                Index min_overlap, cudaStream_t stream) {
  const auto kernel = panel.raw.f64 ? write_members_units<double> : write_members_units<float>;
  kernel<<<ceil_div(panel.raw.rows * warp_size, threads), threads, 0, stream>>>(panel, rows, moment, weights,
                                                                                min_overlap);
}

void correct_weighted_member_gaps(const PanelView& left, const PanelView& right, math::Moment moment,
                                  const MemberWeights& weights, Index min_overlap, const MemberTiles& tiles,
                                  cudaStream_t stream) {
  const dim3 grid(ceil_div(tiles.first.rows * tiles.first.columns, threads), tiles.count);
  correct_members_gaps<<<grid, threads, 0, stream>>>(left, right, moment, weights, min_overlap, tiles);
}

void normalize_weighted(const PanelView& panel, math::Moment moment, const math::Weights& weights, double divisor,
                        Index min_overlap, cudaStream_t stream) {
  const auto kernel = panel.raw.f64 ? write_weighted_units<double> : write_weighted_units<float>;
  kernel<<<ceil_div(panel.raw.rows * warp_size, threads), threads, 0, stream>>>(panel, moment, weights, divisor,
                                                                                min_overlap);
}

void gather_weighted_terms(const PanelView& panel, const RowList& rows, const math::Weights& weights, Index first,
                           Index depth, double* stack, cudaStream_t stream) {
  gather_weighted<<<rows.count, depth <= 128 ? 64 : threads, 0, stream>>>(panel, rows, weights, first, depth, stack);
}

void finish_weighted_moments(const PanelView& left, const PanelView& right, const PairList& pairs, const Plane& sums,
                             const math::Weights& weights, math::Moment moment, Index min_overlap, const TileView& tile,
                             cudaStream_t stream) {
  finish_weighted<<<ceil_div(pairs.left.count * pairs.right.count, threads), threads, 0, stream>>>(
      left, right, pairs, sums, weights, moment, min_overlap, tile);
}

}  // namespace corr::kernels
