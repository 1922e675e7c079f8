#include "masked_moments.hpp"
#include "math/gap_estimate.hpp"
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

/// Each lane of a warp brings a pair's sums, if it is `wanted`, and stores its value and n. The whole warp helps with a
/// pair whose sums cancel.
__device__ void finish_pair(const PanelView& left, const PanelView& right, bool wanted, Index i, Index j,
                            const math::PairSums& sums, math::Moment moment, Index min_overlap, const TileView& tile) {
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

__global__ void __launch_bounds__(threads) finish(PanelView left, PanelView right, PairList pairs, Plane summed,
                                                  math::Moment moment, Index min_overlap, TileView tile) {
  const Index a = global_thread() / pairs.right.count;
  const Index b = global_thread() % pairs.right.count;
  const bool wanted = a < pairs.left.count && !(tile.diagonal && pairs.right.first + b < pairs.left.first + a);
  const auto sum = [&](Summed which) { return wanted ? summed.at<double>(which * pairs.left.count + a, b) : 0; };
  const math::PairSums sums{sum(summed_n),  sum(summed_a),  sum(summed_b),
                            sum(summed_aa), sum(summed_bb), sum(summed_ab)};
  finish_pair(left, right, wanted, wanted ? pairs.left[a] : 0, wanted ? pairs.right[b] : 0, sums, moment, min_overlap,
              tile);
}

template <class A, class B>
__device__ math::PairSums sum_pair(const A* a, math::Centring centring_a, const B* b, math::Centring centring_b,
                                   int count) {
  struct Values {
    A a;
    B b;
  };
  const WarpTeam<> team;
  math::PairSums sums;
  int n = 0;
  const auto load = [&](int k) { return Values{a[k], b[k]}; };
  team.for_loaded<128 / sizeof(Values)>(count, load, [&](int, Values values) {
    const bool shared = isfinite(values.a) && isfinite(values.b);
    const double u = shared ? centring_a.term(values.a) : 0;
    const double v = shared ? centring_b.term(values.b) : 0;
    n += shared;
    sums = {0, sums.a + u, sums.b + v, sums.aa + u * u, sums.bb + v * v, sums.ab + u * v};
  });
  return {static_cast<double>(team.sum(n)),
          team.sum(sums.a),
          team.sum(sums.b),
          team.sum(sums.aa),
          team.sum(sums.bb),
          team.sum(sums.ab)};
}

/// What the float64 products would give for one pair, from one pass of a warp over its rows. Their types are settled
/// outside the loop, since a branch in it would make each load wait for the one before.
__device__ math::PairSums sum_pair(const PanelView& left, Index i, const PanelView& right, Index j) {
  const auto typed = [](RawRow row, auto use) {
    return row.f64 ? use(static_cast<const double*>(row.data)) : use(static_cast<const float*>(row.data));
  };
  return typed(left.raw.row(i), [&](const auto* a) {
    return typed(right.raw.row(j), [&](const auto* b) {
      return sum_pair(a, left.stats[i].centring, b, right.stats[j].centring, static_cast<int>(left.raw.columns));
    });
  });
}

/// A warp for each run, whose pairs share their left row in L1.
__global__ void __launch_bounds__(threads, 2) recompute(PanelView left, PanelView right, PairList pairs,
                                                        DoubtfulPairs doubtful, math::Moment moment, TileView tile) {
  const Index warps = Index{gridDim.x} * blockDim.x / warp_size;
  for (Index index = WarpTeam<>::index(); index < *doubtful.count; index += warps) {
    const DoubtfulPairs::Run run = doubtful.runs[index];
    const bool wanted = (run.bits >> lane_index() & 1) != 0;
    const Index i = pairs.left[run.left];
    const Index j = wanted ? pairs.right[run.first_right + lane_index()] : 0;
    math::PairSums own;
    for (unsigned waiting = run.bits; waiting != 0; waiting &= waiting - 1) {
      const int owner = __ffs(static_cast<int>(waiting)) - 1;
      const math::PairSums sums = sum_pair(left, i, right, __shfl_sync(whole_warp, j, owner));
      if (lane_index() == owner) own = sums;
    }
    finish_pair(left, right, wanted, i, j, own, moment, 1, tile);
  }
}

/// A warp for each pair of the sample. Steps of two irrational shares of the sides spread the pairs evenly over the
/// tile, and keep clear of any period in the rows.
__global__ void __launch_bounds__(threads)
    probe(PanelView left, PanelView right, math::Moment moment, Index min_overlap, GapProbe* counts) {
  const auto turn = static_cast<unsigned>(WarpTeam<>::index());
  const Index i = __umulhi(turn * 0xc13fa9a9U, static_cast<unsigned>(left.raw.rows));
  const Index j = __umulhi(turn * 0x91e10da5U, static_cast<unsigned>(right.raw.rows));
  const math::RowStats a = left.stats[i];
  const math::RowStats b = right.stats[j];
  const Index observations = left.raw.columns;
  if (a.present == observations && b.present == observations) return;
  const math::PairSums sums = sum_pair(left, i, right, j);
  if (lane_index() != 0) return;
  atomicAdd(&counts->pairs, 1);
  if (sums.n < min_overlap || !(a.norm > 0 && b.norm > 0)) return;
  const auto side = [&](const math::RowStats& row, double terms, double squares) {
    return math::OverlapSide{static_cast<float>(terms / row.norm), static_cast<float>(squares / row.norm / row.norm),
                             static_cast<float>(row.present - sums.n)};
  };
  for (int halves = 0; halves < math::low_halves_count; ++halves) {
    const math::GapErrorModel model(moment, observations, static_cast<math::LowHalves>(halves));
    const math::GapEstimate found =
        model.estimate(static_cast<float>(sums.ab / a.norm / b.norm), side(a, sums.a, sums.aa),
                       side(b, sums.b, sums.bb), static_cast<float>(sums.n));
    if (!found.trusted) atomicAdd(&counts->doubtful[halves], 1);
  }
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

void recompute_pairs(const PanelView& left, const PanelView& right, const PairList& pairs,
                     const DoubtfulPairs& doubtful, math::Moment moment, const TileView& tile, cudaStream_t stream) {
  // Only the GPU knows how many runs there are. So many blocks fill it, and cost little if there are none.
  constexpr Index most_blocks = 528;
  const Index most_runs = pairs.left.count * ceil_div(pairs.right.count, DoubtfulPairs::Run::length);
  recompute<<<lesser(ceil_div(most_runs * warp_size, threads), most_blocks), threads, 0, stream>>>(
      left, right, pairs, doubtful, moment, tile);
}

void probe_gaps(const PanelView& left, const PanelView& right, math::Moment moment, Index min_overlap, GapProbe* counts,
                cudaStream_t stream) {
  constexpr Index most_pairs = 2048;
  const Index pairs = lesser(left.raw.rows * right.raw.rows, most_pairs);
  cudaMemsetAsync(counts, 0, sizeof *counts, stream);
  probe<<<ceil_div(pairs * warp_size, threads), threads, 0, stream>>>(left, right, moment, min_overlap, counts);
}

}  // namespace corr::kernels
