#pragma once

#include <cuda_runtime_api.h>

#include "math/weights.hpp"
#include "scratch.hpp"

// The moment methods with weighted observations. Each takes the place of a launcher without weights.
namespace corr::kernels {

/// As normalize. `divisor` is what the covariance of two complete rows divides by.
void normalize_weighted(const PanelView& panel, math::Moment moment, const math::Weights& weights, double divisor,
                        Index min_overlap, cudaStream_t stream);

/// As gather_terms and finish_moments, with the further matrices that more_with_weights describes. Only a covariance
/// reads the last of the sums.
void gather_weighted_terms(const PanelView& panel, const RowList& rows, const math::Weights& weights, Index first,
                           Index depth, double* stack, cudaStream_t stream);
void finish_weighted_moments(const PanelView& left, const PanelView& right, const PairList& pairs, const Plane& sums,
                             const math::Weights& weights, math::Moment moment, Index min_overlap, const TileView& tile,
                             cudaStream_t stream);

}  // namespace corr::kernels
