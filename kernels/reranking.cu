#include "math/sum.hpp"
#include "pair_warps.cuh"

// Each row is sorted once. Among a pair's shared observations, a rank is then the position in that sort less the
// number of earlier positions that the other row lacks.
namespace corr::kernels {
namespace {

struct Side {
  RankedRow row;
  PositionSet dropped;

  /// Gives each word the number of dropped positions before it, and returns how many observations are left.
  __device__ int index_dropped() const {
    int total = 0;
    for (int start = 0; start < dropped.size; start += warp_size) {
      const int word = start + lane_index();
      const int own = word < dropped.size ? __popc(dropped.words[word].bits) : 0;
      int through = own;
      for (int step = 1; step < warp_size; step *= 2) {
        const int earlier = __shfl_up_sync(whole_warp, through, step);
        if (lane_index() >= step) through += earlier;
      }
      if (word < dropped.size) dropped.words[word].count = total + through - own;
      total += __shfl_sync(whole_warp, through, warp_size - 1);
    }
    __syncwarp();
    return row.present - total;
  }

  __device__ int shared_below(int position) const {
    const PositionWord word = dropped.words[position >> 5];
    return position - word.count - PositionSet::below_in_word(word.bits, position);
  }

  /// The span of observation k among the shared ones.
  __device__ TieSpan shared_span(int k, int position) const {
    if (!row.tied) return {shared_below(position), shared_below(position) + 1};
    const TieSpan span = row.span[k];
    return {shared_below(span.begin), shared_below(span.end)};
  }
};

/// Returns the number of shared observations.
__device__ int drop_unshared(const Side& a, const Side& b, int observations) {
  a.dropped.clear();
  b.dropped.clear();
#pragma unroll 4
  for (int k = lane_index(); k < observations; k += warp_size) {
    const int in_a = a.row.position[k];
    const int in_b = b.row.position[k];
    // The one that is present, if the other is not.
    if ((in_a < 0) != (in_b < 0)) PositionSet{in_a < 0 ? b.dropped.words : a.dropped.words}.mark(max(in_a, in_b));
  }
  __syncwarp();
  b.index_dropped();
  return a.index_dropped();
}

template <class Visit>
__device__ void for_shared(const Side& a, const Side& b, int observations, Visit visit) {
#pragma unroll 4
  for (int k = lane_index(); k < observations; k += warp_size) {
    const int in_a = a.row.position[k];
    const int in_b = b.row.position[k];
    if ((in_a | in_b) >= 0) visit(a.shared_span(k, in_a), b.shared_span(k, in_b));
  }
}

__device__ double score_at(const Scores& scores, bool diagonal, Index i, Index j) {
  const bool lower = diagonal && j < i;
  const Index row = lower ? j : i;
  const Index column = lower ? i : j;
  return scores.wide ? scores.plane.at<std::int64_t>(row, column) : scores.plane.at<std::int32_t>(row, column);
}

__device__ void store_kendall(const TileView& tile, Index i, Index j, bool enough, double score, double n,
                              const math::Ties& a, const math::Ties& b) {
  const double tau = enough ? math::kendall_tau(score, n, a, b) : math::not_a_number;
  tile.set_r(i, j, tile.diagonal && i == j && !isnan(tau) ? 1 : tau);
  if (tile.p.data != nullptr) tile.set(tile.p, i, j, isnan(tau) ? tau : math::kendall_p_value(score, n, a, b));
}

template <bool InShared>
__global__ void __launch_bounds__(pair_threads, 2)
    spearman(PanelView left, PanelView right, PairList pairs, Index min_overlap, TileView tile, PositionWord* scratch) {
  const int observations = static_cast<int>(left.raw.columns);
  for_pairs<InShared>(
      pairs, tile.diagonal, observations, scratch, [&](Index i, Index j, PositionSet one, PositionSet two) {
        const Side a{{left, i}, one};
        const Side b{{right, j}, two};
        const int n = drop_unshared(a, b, observations);
        // Rows that fit shared memory are short enough for these to be exact.
        math::Sum<!InShared> aa;
        math::Sum<!InShared> bb;
        math::Sum<!InShared> ab;
        for_shared(a, b, observations, [&](TieSpan in_a, TieSpan in_b) {
          // Twice the distance from the middle rank.
          const double u = in_a.begin - n + in_a.end;
          const double v = in_b.begin - n + in_b.end;
          aa.add(u * u);
          bb.add(v * v);
          ab.add(u * v);
        });
        const WarpTeam<> team;
        const double rho = team.sum(ab.total) / sqrt(team.sum(aa.total) * team.sum(bb.total));
        if (lane_index() != 0) return;
        const bool same_row = tile.diagonal && i == j && !isnan(rho);
        tile.set_r(i, j, n < min_overlap ? math::not_a_number : same_row ? 1 : math::clamp_correlation(rho));
        tile.set(tile.n, i, j, n);
      });
}

template <bool InShared>
__global__ void __launch_bounds__(pair_threads, 2)
    kendall(PanelView left, PanelView right, PairList pairs, Scores scores, Index min_overlap, TileView tile,
            PositionWord* scratch) {
  const int observations = static_cast<int>(left.raw.columns);
  for_pairs<InShared>(
      pairs, tile.diagonal, observations, scratch, [&](Index i, Index j, PositionSet one, PositionSet two) {
        const Side a{{left, i}, one};
        const Side b{{right, j}, two};
        const int n = drop_unshared(a, b, observations);
        math::Ties ties_a;
        math::Ties ties_b;
        if (a.row.tied || b.row.tied) {
          for_shared(a, b, observations, [&](TieSpan in_a, TieSpan in_b) {
            ties_a.add_member(in_a.end - in_a.begin);
            ties_b.add_member(in_b.end - in_b.begin);
          });
          const WarpTeam<> team;
          ties_a = {team.sum(ties_a.pairs), team.sum(ties_a.triples)};
          ties_b = {team.sum(ties_b.pairs), team.sum(ties_b.triples)};
        }
        if (lane_index() != 0) return;
        store_kendall(tile, i, j, n >= min_overlap, score_at(scores, tile.diagonal, i, j), n, ties_a, ties_b);
        tile.set(tile.n, i, j, n);
      });
}

__global__ void complete_kendall(PanelView left, PanelView right, Scores scores, Index min_overlap, TileView tile) {
  const Index i = global_thread() / tile.columns;
  const Index j = global_thread() % tile.columns;
  if (i >= tile.rows || (tile.diagonal && j < i)) return;
  const Index n = left.raw.columns;
  const bool enough = n >= min_overlap && left.stats[i].present == n && right.stats[j].present == n;
  store_kendall(tile, i, j, enough, score_at(scores, false, i, j), n, left.ranks.ties[i], right.ranks.ties[j]);
}

}  // namespace

void spearman_with_gaps(const PanelView& left, const PanelView& right, const PairList& pairs, Index min_overlap,
                        const PairScratch& scratch, const TileView& tile, cudaStream_t stream) {
  launch_pairs(spearman<true>, spearman<false>, pairs, left.raw.columns, scratch, stream, left, right, pairs,
               min_overlap, tile);
}

void kendall_with_gaps(const PanelView& left, const PanelView& right, const PairList& pairs, const Scores& scores,
                       Index min_overlap, const PairScratch& scratch, const TileView& tile, cudaStream_t stream) {
  launch_pairs(kendall<true>, kendall<false>, pairs, left.raw.columns, scratch, stream, left, right, pairs, scores,
               min_overlap, tile);
}

void kendall_without_gaps(const PanelView& left, const PanelView& right, const Scores& scores, Index min_overlap,
                          const TileView& tile, cudaStream_t stream) {
  constexpr int threads = 256;
  complete_kendall<<<ceil_div(tile.rows * tile.columns, threads), threads, 0, stream>>>(left, right, scores,
                                                                                        min_overlap, tile);
}

}  // namespace corr::kernels
