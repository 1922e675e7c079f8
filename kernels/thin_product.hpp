#pragma once

#include <cuda_runtime_api.h>

#include "finish.hpp"

namespace corr::kernels {

/// The fused kernel multiplies 64 x 128 pairs however few there are, so up to this many rows on each side it takes
/// longer than reading the rows does.
inline constexpr Index most_thin_rows = 16;

/// The raw product of a few very long rows of fp16 halves, into part.sums. Split s sums `split_depth` values from
/// first_depth + s * split_depth, or to the row's end; both are multiples of 32. Deterministic, and for sm_90 only.
void multiply_thin(const Operand& left, const Operand& right, const PartialSums& part, Index first_depth,
                   Index split_depth, cudaStream_t stream);

}  // namespace corr::kernels
