#pragma once

#include "ranked_pairs.hpp"
#include "teams.cuh"

// What the kernels that give each pair of ranked rows to a warp have in common.
namespace corr::kernels {

inline constexpr int pair_threads = PairScratch::warps_per_block * warp_size;
/// A block's warps take a square of pairs, so that they share their rows in L1.
inline constexpr int pair_square = 4;
static_assert(pair_square * pair_square == PairScratch::warps_per_block);

struct RankedRow {
  const std::int32_t* position;
  const TieSpan* span;
  const std::int32_t* order;
  int present;
  bool tied;

  __device__ RankedRow(const PanelView& panel, Index row)
      : position(panel.ranks.position + row * panel.raw.columns),
        span(panel.ranks.span + row * panel.raw.columns),
        order(panel.ranks.order + row * panel.raw.columns),
        present(panel.stats[row].present),
        tied(panel.ranks.ties[row].pairs > 0) {}
};

/// A warp's set of positions in a sorted row.
struct PositionSet {
  PositionWord* words;
  int size;

  __device__ void clear() const {
    __syncwarp();
    for (int word = lane_index(); word < size; word += warp_size) words[word] = {0, 0};
    __syncwarp();
  }
  __device__ void mark(int position) const { atomicOr(&words[position >> 5].bits, 1U << (position & 31)); }
  __device__ static int below_in_word(std::uint32_t bits, int position) {
    return __popc(bits & ((1U << (position & 31)) - 1));
  }
};

/// Calls visit(i, j, first set, second set) with each listed pair on one whole warp.
template <bool InShared, class Visit>
__device__ void for_pairs(const PairList& pairs, bool diagonal, Index observations, PositionWord* scratch,
                          Visit visit) {
  extern __shared__ PositionWord shared_words[];
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  const int size = static_cast<int>(PairScratch::words_per_set(observations));
  PositionWord* words = InShared ? shared_words + warp * 2 * size
                                 : scratch + (Index{blockIdx.x} * PairScratch::warps_per_block + warp) * 2 * size;
  const Index across = ceil_div(pairs.right.count, pair_square);
  for (Index square = blockIdx.x; square < ceil_div(pairs.left.count, pair_square) * across; square += gridDim.x) {
    const Index a = square / across * pair_square + warp / pair_square;
    const Index b = square % across * pair_square + warp % pair_square;
    if (a >= pairs.left.count || b >= pairs.right.count) continue;
    if (diagonal && pairs.right.first + b < pairs.left.first + a) continue;
    visit(pairs.left[a], pairs.right[b], PositionSet{words, size}, PositionSet{words + size, size});
  }
}

/// Launches the variant of a kernel that suits the rows' length. Its last parameter is the scratch words.
template <class... Parameters, class... Arguments>
void launch_pairs(void (*in_shared)(Parameters...), void (*in_global)(Parameters...), const PairList& pairs,
                  Index observations, const PairScratch& scratch, cudaStream_t stream, const Arguments&... arguments) {
  const Index squares = ceil_div(pairs.left.count, pair_square) * ceil_div(pairs.right.count, pair_square);
  if (PairScratch::fits_shared_memory(observations)) {
    const std::size_t bytes = PairScratch::words_per_block(observations) * sizeof(PositionWord);
    in_shared<<<lesser<Index>(squares, 1 << 24), pair_threads, bytes, stream>>>(arguments..., nullptr);
  } else {
    in_global<<<lesser(squares, scratch.blocks), pair_threads, 0, stream>>>(arguments..., scratch.words);
  }
}

}  // namespace corr::kernels
