#include <climits>

#include "pair_warps.cuh"

// Two ways to Kendall's score: signs for a matrix product where rows are many and short, and counting otherwise.
namespace corr::kernels {
namespace {

__device__ int sign_of_difference(int a, int b) { return (a > b) - (a < b); }

/// The positions, in b's order, of the observations that come first in a's. The words' counts are a Fenwick tree.
class Passed {
 public:
  __device__ Passed(const RankedRow& a, const RankedRow& b, PositionSet set) : a_(a), b_(b), set_(set) { set.clear(); }

  __device__ void extend_to(int end) {
    __syncwarp();
    for (; end_ < end; end_ = lesser(end, end_ + warp_size)) {
      const int k = end_ + lane_index();
      const int position = k < end ? b_.position[a_.order[k]] : -1;
      size_ += __popc(__ballot_sync(whole_warp, position >= 0));
      if (position < 0) continue;
      set_.mark(position);
      for (int word = position >> 5; word < set_.size; word |= word + 1) atomicAdd(&set_.words[word].count, 1);
    }
    __syncwarp();
  }

  /// How many lie below the span, less how many above.
  __device__ int balance(TieSpan span) const {
    const int lower = below(span.begin);
    return lower - (size_ - (span.end == span.begin + 1 ? lower : below(span.end)));
  }

 private:
  __device__ int below(int position) const {
    int count = PositionSet::below_in_word(set_.words[position >> 5].bits, position);
    for (int words = position >> 5; words > 0; words &= words - 1) count += set_.words[words - 1].count;
    return count;
  }

  const RankedRow& a_;
  const RankedRow& b_;
  PositionSet set_;
  int end_ = 0;
  int size_ = 0;
};

/// Goes through a's order 32 at a time, and compares each observation with those that are strictly lower in a.
template <bool InShared>
__global__ void __launch_bounds__(pair_threads)
    count(PanelView left, PanelView right, PairList pairs, bool diagonal, Plane scores, PositionWord* scratch) {
  for_pairs<InShared>(pairs, diagonal, left.raw.columns, scratch, [&](Index i, Index j, PositionSet set, PositionSet) {
    const RankedRow a(left, i);
    const RankedRow b(right, j);
    Passed passed(a, b, set);
    std::int64_t score = 0;
    for (int start = 0; start < a.present; start += warp_size) {
      const int k = start + lane_index();
      const int observation = a.order[lesser(k, a.present - 1)];
      const int group = a.tied ? a.span[observation].begin : k;
      const TieSpan in_b = b.span[observation];
      const bool shared = k < a.present && in_b.end > 0;
      // The first lanes may continue a group of ties, whose earlier members must not count yet.
      const int first_group = __shfl_sync(whole_warp, group, 0);
      const bool continues = first_group < start && group == first_group;
      if (first_group < start) {
        passed.extend_to(first_group);
        if (shared && continues) score += passed.balance(in_b);
        if (__all_sync(whole_warp, continues)) continue;
      }
      passed.extend_to(start);
      int among_lanes = 0;
#pragma unroll
      for (int other = 0; other < warp_size; ++other) {
        const int other_group = __shfl_sync(whole_warp, shared ? group : INT_MAX, other);
        const int other_in_b = __shfl_sync(whole_warp, in_b.begin, other);
        if (other_group < group) among_lanes += sign_of_difference(in_b.begin, other_in_b);
      }
      if (shared && !continues) score += passed.balance(in_b) + among_lanes;
    }
    score = WarpTeam<>{}.sum(score);
    if (lane_index() == 0) scores.at<std::int64_t>(i, j) = score;
  });
}

/// A thread keeps four observations, and slides a window of four over their partners.
__global__ void make_signs(PanelView panel, Signs signs) {
  constexpr int width = 4;
  const Index per_row = signs.shift_length / width;
  const Index row = global_thread() / per_row;
  if (row >= signs.rows) return;
  const int first = static_cast<int>(global_thread() % per_row) * width;
  const int n = static_cast<int>(panel.raw.columns);
  // A missing value is NaN, which compares as a tie.
  const auto rank = [&](int k, bool exists) {
    const TieSpan span = exists && row < panel.raw.rows ? panel.ranks.span[row * n + k] : TieSpan{0, 0};
    return span.end > 0 ? static_cast<float>(span.end) : static_cast<float>(math::not_a_number);
  };
  int next = (first + static_cast<int>(signs.first_shift)) % n;
  const auto next_partner = [&] {
    const float value = rank(next, true);
    next = next + 1 == n ? 0 : next + 1;
    return value;
  };
  float own[width];
  float window[width];
#pragma unroll
  for (int e = 0; e < width; ++e) own[e] = rank(first + e, first + e < n);
#pragma unroll
  for (int e = 1; e < width; ++e) window[e] = next_partner();
  auto* out = reinterpret_cast<std::uint32_t*>(signs.data) + row * signs.shifts * per_row + first / width;
#pragma unroll 4
  for (int shift = 0; shift < signs.shifts; ++shift) {
#pragma unroll
    for (int e = 0; e + 1 < width; ++e) window[e] = window[e + 1];
    window[width - 1] = next_partner();
    // A shift of exactly n / 2 pairs observation k with k + n / 2, and that one with k again. Only the first half of
    // the row takes part then, so that no pair of observations counts twice.
    const int wanted = 2 * (signs.first_shift + shift) == n ? n / 2 - first : width;
    std::uint32_t packed = 0;
#pragma unroll
    for (int e = 0; e < width; ++e) {
      if (e < wanted) packed |= (own[e] > window[e] ? 0x01U : own[e] < window[e] ? 0xffU : 0U) << 8 * e;
    }
    out[shift * per_row] = packed;
  }
}

}  // namespace

void count_concordance(const PanelView& left, const PanelView& right, const PairScratch& scratch, const TileView& tile,
                       const Plane& scores, cudaStream_t stream) {
  const PairList all{{.count = tile.rows}, {.count = tile.columns}};
  launch_pairs(count<true>, count<false>, all, left.raw.columns, scratch, stream, left, right, all, tile.diagonal,
               scores);
}

void write_signs(const PanelView& panel, const Signs& signs, cudaStream_t stream) {
  constexpr int threads = 256;
  make_signs<<<ceil_div(signs.rows * signs.shift_length / 4, threads), threads, 0, stream>>>(panel, signs);
}

}  // namespace corr::kernels
