#pragma once

#include <cuda_runtime_api.h>

#include "math/gap_estimate.hpp"
#include "scratch.hpp"

// Pearson, bicor and cosine on rows with gaps, for a float32 result: the operands of the fp16 products that
// math/gap_estimate.hpp describes, and their epilogue. Both kernels are deterministic.
namespace corr::kernels {

/// Writes a stretch of the listed rows from `first` on, and adds them to the rows' totals, which start anew
/// if `first` is 0. Past the end of a row everything is 0, the mask too.
void gather_halves(const PanelView& panel, const RowList& rows, Index first, const GapOperands& out,
                   cudaStream_t stream);

/// What estimate_pairs works from.
struct GapSums {
  /// float: a matrix of the pairs for each GapProduct, stacked in that order.
  Plane products;
  const RowTotals* left = nullptr;
  const RowTotals* right = nullptr;
  Index observations = 0;
};

/// Writes the pairs' r and n into the tile, and appends those whose r cannot be trusted to `doubtful`, in no order.
void estimate_pairs(const PairList& pairs, const GapSums& sums, const math::GapErrorModel& model, Index min_overlap,
                    const TileView& tile, const DoubtfulPairs& doubtful, cudaStream_t stream);

}  // namespace corr::kernels
