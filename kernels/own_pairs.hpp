#pragma once

#include <cuda_runtime_api.h>

#include "views.hpp"

namespace corr::kernels {

/// In a query a variable meets itself off the diagonal. This sets that pair to `value`, unless it is NaN. There is an
/// own column for each of the tile's rows, and the tile's first column is `first_column`.
void set_own_pairs(const TileView& tile, const Index* own_columns, Index first_column, double value,
                   cudaStream_t stream);

}  // namespace corr::kernels
