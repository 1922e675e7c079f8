#include "masked_moments.hpp"
#include "math/moments.hpp"
#include "teams.cuh"

namespace corr::kernels {
namespace {

constexpr int threads = 256;
/// Past this length, even adding up the chunks of a product can cost a float64 result its accuracy.
constexpr Index longest_trusted = 1 << 22;

__global__ void gather(PanelView panel, RowList rows, Index first, Index depth, double* stack) {
  const Index row = rows[blockIdx.x];
  const RawRow values = panel.raw.row(row);
  const math::Centring centring = panel.stats[row].centring;
  const Plane out{stack, depth};
  BlockTeam{}.for_each(depth, [&](Index k) {
    const double value = first + k < panel.raw.columns ? values[first + k] : math::not_a_number;
    const double term = isfinite(value) ? centring.term(value) : 0;
    out.at<double>(stacked_squares * rows.count + blockIdx.x, k) = term * term;
    out.at<double>(stacked_terms * rows.count + blockIdx.x, k) = term;
    out.at<double>(stacked_masks * rows.count + blockIdx.x, k) = isfinite(value) ? 1 : 0;
  });
}

/// A thread for each pair; the whole warp helps with one that is doubtful.
__global__ void __launch_bounds__(threads) finish(PanelView left, PanelView right, PairList pairs, Plane summed,
                                                  math::Moment moment, Index min_overlap, TileView tile) {
  const Index a = global_thread() / pairs.right.count;
  const Index b = global_thread() % pairs.right.count;
  const bool wanted = a < pairs.left.count && !(tile.diagonal && pairs.right.first + b < pairs.left.first + a);
  const Index i = wanted ? pairs.left[a] : 0;
  const Index j = wanted ? pairs.right[b] : 0;
  const auto sum = [&](Summed which) { return wanted ? summed.at<double>(which * pairs.left.count + a, b) : 0; };
  const math::PairSums sums{sum(summed_n),  sum(summed_a),  sum(summed_b),
                            sum(summed_aa), sum(summed_bb), sum(summed_ab)};

  math::PairValue value;
  bool doubtful = false;
  if (wanted && sums.n >= min_overlap) {
    doubtful = tile.f64 ? left.raw.columns > longest_trusted || math::is_doubtful<double>(sums, moment)
                        : math::is_doubtful<float>(sums, moment);
    value = math::value_of(sums, moment, left.stats[i].centring.scale, right.stats[j].centring.scale);
  }
  for (unsigned waiting = __ballot_sync(whole_warp, doubtful); waiting != 0; waiting &= waiting - 1) {
    const int owner = __ffs(static_cast<int>(waiting)) - 1;
    const Index row = __shfl_sync(whole_warp, i, owner);
    const Index column = __shfl_sync(whole_warp, j, owner);
    const math::PairValue exact =
        math::exact_pair(WarpTeam<>{}, moment, left.raw.row(row), left.stats[row].centring, right.raw.row(column),
                         right.stats[column].centring, left.raw.columns);
    if (lane_index() == owner) value = exact;
  }
  if (!wanted) return;
  const bool same_row = tile.diagonal && i == j;
  tile.set_r(
      i, j,
      tile.f64 ? math::result_of<double>(value, moment, same_row) : math::result_of<float>(value, moment, same_row));
  tile.set(tile.n, i, j, static_cast<int>(sums.n));
}

}  // namespace

void gather_terms(const PanelView& panel, const RowList& rows, Index first, Index depth, double* stack,
                  cudaStream_t stream) {
  gather<<<rows.count, depth <= 128 ? 64 : threads, 0, stream>>>(panel, rows, first, depth, stack);
}

void finish_moments(const PanelView& left, const PanelView& right, const PairList& pairs, const Plane& sums,
                    math::Moment moment, Index min_overlap, const TileView& tile, cudaStream_t stream) {
  finish<<<ceil_div(pairs.left.count * pairs.right.count, threads), threads, 0, stream>>>(left, right, pairs, sums,
                                                                                          moment, min_overlap, tile);
}

}  // namespace corr::kernels
