#pragma once

#include <cuda_runtime_api.h>

#include "regression_scratch.hpp"
#include "views.hpp"

// The stages of the preparation that take whole rows. Each writes float64 rows, and gives the same bits every time.
namespace corr::kernels {

/// Puts each row's weighted mean into its gaps, and their number into `filled`.
void fill_gaps(const RawRows& from, const math::Weights& weights, const RawRows& to, std::int32_t* filled,
               cudaStream_t stream);

/// Writes the residuals of the rows, or of their ranks if there are any. Rows that fill_gaps wrote may stay in place.
void regress_rows(const RawRows& from, const TieSpan* ranks, const math::Basis& basis, const math::Weights& weights,
                  const RegressionScratch& scratch, const RawRows& to, cudaStream_t stream);

/// Takes the biweights out of the stats of those rows that had none in `before`.
void keep_unweighted(const math::RowStats* before, math::RowStats* stats, Index rows, cudaStream_t stream);

}  // namespace corr::kernels
