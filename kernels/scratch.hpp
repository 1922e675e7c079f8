#pragma once

#include "views.hpp"

// The working memory that callers bring to the kernels. It needs no CUDA header, so that any build can plan with it.
namespace corr::kernels {

/// Even a chunked float32 sum loses too much past this length, so longer rows are totalled in float64.
inline constexpr Index longest_float_sum = 65536;

/// Room to sort `rows` rows at a time. Their cells must number under 2^31.
struct SortScratch {
  static constexpr Index library_bytes = 4096;

  Index rows = 0;
  /// Two of each, rows x columns; the keys have the values' type.
  void* keys[2]{};
  std::int32_t* observations[2]{};
  /// rows + 1.
  std::int32_t* offsets = nullptr;
  void* library = nullptr;
};

/// The three matrices that gather_terms stacks.
enum Stacked { stacked_squares, stacked_terms, stacked_masks, stacked_count };

/// The six matrices that finish_moments takes, stacked in this order.
enum Summed { summed_aa, summed_a, summed_n, summed_ab, summed_b, summed_bb, summed_count };

/// 32 sorted positions of a set, and a count that leads up to them.
struct alignas(8) PositionWord {
  std::uint32_t bits;
  std::int32_t count;
};

/// Each warp takes a pair, and keeps two sets of positions: in shared memory if they fit, else here.
struct PairScratch {
  static constexpr int warps_per_block = 16;

  PositionWord* words = nullptr;
  Index blocks = 0;

  CORR_HOST_DEVICE static Index words_per_set(Index observations) { return observations / 32 + 1; }
  static Index words_per_block(Index observations) { return warps_per_block * 2 * words_per_set(observations); }
  static bool fits_shared_memory(Index observations) {
    return words_per_block(observations) * Index{sizeof(PositionWord)} <= 48 * 1024;
  }
};

}  // namespace corr::kernels
