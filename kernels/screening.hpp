#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "reducer_scratch.hpp"

// Screening multiplies only the high fp16 halves of two panels, a third of the fused product's work, and stores no
// tile. Its epilogue marks the pairs that could reach a cut. The reducer then computes those few in full.
namespace corr::kernels {

/// A bound on how far a screened value lies from the fused product's, for rows of `depth` values.
///
/// - A unit row a is high + low, with |low| <= 2^-11 |a| in every element, and so in length. Screening leaves out
///   low x high and high x low, which by Cauchy-Schwarz are at most 2^-11 each.
/// - A tensor core adds 16 products to the accumulator in one step. It cuts all 17 terms, and their sum, to no fewer
///   than 24 bits of the largest. No partial sum passes 1, so a step loses under 18 x 2^-23. Screening takes depth / 16
///   steps, and the fused product 48 before it starts its accumulator anew.
/// - A hundredth more covers the rest: rows that round to just over unit length, halves that are subnormal, the fused
///   product's promotions, and the rounding of the cut.
inline float screening_margin(Index depth) {
  return 1.01F * (0x1p-10F + (static_cast<float>(depth) / 16 + 48) * 18 * 0x1p-23F);
}

/// The strength that a pair must reach to matter to a row, or to a column.
struct Cuts {
  /// One for each of the tile's rows or columns. If null, `all` holds for all.
  const float* each = nullptr;
  float all = 0;
};

struct Screen {
  /// Each at least FusedProduct::box_rows.
  int rows = 0;
  int columns = 0;
  int depth = 0;
  /// As math::Filter::sign.
  int sign = 0;
  Cuts row_cuts{};
  /// Without `marks_columns`, only rows get marks.
  bool marks_columns = false;
  Cuts column_cuts{};
  ScreenScratch scratch{};
  /// Which of the two counts it adds to.
  int turn = 0;
};

/// For sm_90 only, and not for a diagonal tile. The maps are the fused product's.
void screen(const CUtensorMap& left, const CUtensorMap& right, const Screen& screen, int multiprocessors,
            cudaStream_t stream);

/// Instead of marking them, counts the pairs whose |r| could reach Screen::row_cuts.all, which must exceed the margin.
void screen_into_bins(const CUtensorMap& left, const CUtensorMap& right, const Screen& screen,
                      const MagnitudeCounts& magnitudes, int multiprocessors, cudaStream_t stream);

}  // namespace corr::kernels
