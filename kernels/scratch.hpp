#pragma once

#include "math/gap_estimate.hpp"
#include "views.hpp"

// The working memory that callers bring to the kernels. It needs no CUDA header, so that any build can plan with it.
namespace corr::kernels {

/// Even a chunked float32 sum loses too much past this length, so longer rows are totalled in float64.
inline constexpr Index longest_float_sum = 65536;

/// Room to sort `rows` rows at a time. Their cells must number under 2^31.
struct SortScratch {
  static constexpr Index library_bytes = 4096;
  /// The longest rows that one thread block can sort in its shared memory.
  static constexpr Index longest_in_shared = 5632;

  Index rows = 0;
  bool in_shared_memory = false;
  /// Two of each, or one for a sort in shared memory, rows x columns; the keys have the values' type.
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

/// With weights, the three stacked matrices hold their values times the weights' roots, so that summed_n is the total
/// weight. Two more follow them, the plain masks and the weights, whose products with their like follow the six sums.
inline constexpr int more_with_weights = 2;

/// Float32 counts exactly up to here.
inline constexpr Index longest_counted_in_float = 1 << 24;

/// The fp16 matrices that gather_halves stacks. A row has twice a stretch's depth: the terms are [high | low], the
/// squares [low | high], and the mask, which is 1 in a gap, comes twice.
enum GapOperand { operand_terms, operand_masks, operand_squares, gap_operand_count };

/// The float32 matrices that estimate_pairs takes, stacked in this order. A side's terms or squares are multiplied by
/// the other side's mask; the masks and the terms also by their like.
enum GapProduct {
  product_left_terms,
  product_masks,
  product_right_terms,
  product_left_squares,
  product_right_squares,
  product_terms,
  gap_product_count
};

struct alignas(8) RowTotals {
  /// The sum of the unit row; NaN if the row has no correlation with any other.
  float terms;
  std::int32_t present;
};

/// One side of a product: room for `depth` observations of so many rows.
struct GapOperands {
  std::uint16_t* stack = nullptr;
  RowTotals* totals = nullptr;
  Index rows = 0;
  Index depth = 0;

  [[nodiscard]] CORR_HOST_DEVICE std::uint16_t* row(GapOperand which, Index index = 0) const {
    return stack + (which * rows + index) * 2 * depth;
  }
};

/// Pairs to compute again, as places in the two lists of a PairList.
struct DoubtfulPairs {
  /// Bit k stands for the pair of `left` and `first_right` + k.
  struct Run {
    static constexpr Index length = 32;
    std::int32_t left;
    std::int32_t first_right;
    std::uint32_t bits;
  };

  /// With room for every run of the list.
  Run* runs = nullptr;
  unsigned* count = nullptr;
};

/// Counts from a sample of a tile's pairs with gaps.
struct GapProbe {
  unsigned pairs;
  /// For each math::LowHalves.
  unsigned doubtful[math::low_halves_count];
};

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
