#pragma once

#include <cuda_runtime_api.h>

#include "scratch.hpp"

// The moment methods on rows with gaps: products of terms, squares and masks, in float64.
namespace corr::kernels {

/// Writes `depth` observations of the listed rows from `first` on; 0 where a value is missing or past the end.
void gather_terms(const PanelView& panel, const RowList& rows, Index first, Index depth, double* stack,
                  cudaStream_t stream);

/// Writes the pairs' values and n into the tile. A pair whose sums cancel is recomputed from its original values.
void finish_moments(const PanelView& left, const PanelView& right, const PairList& pairs, const Plane& sums,
                    math::Moment moment, Index min_overlap, const TileView& tile, cudaStream_t stream);

/// The same for the few pairs that estimate_pairs doubted, each summed by itself.
void recompute_pairs(const PanelView& left, const PanelView& right, const PairList& pairs,
                     const DoubtfulPairs& doubtful, math::Moment moment, const TileView& tile, cudaStream_t stream);

/// Counts how many of a fixed sample of the panels' pairs estimate_pairs would doubt.
void probe_gaps(const PanelView& left, const PanelView& right, math::Moment moment, Index min_overlap, GapProbe* counts,
                cudaStream_t stream);

}  // namespace corr::kernels
