#pragma once

#include "gpu/panel_loader.hpp"

namespace corr::gpu {

/// Queues Product::int8 on the tile stream, in place of both the dense product and the path for gaps. The context's
/// cuBLAS must be started.
void multiply_integers(const Job& job, const LoadedPanel& left, const LoadedPanel& right, const kernels::TileView& tile,
                       const kernels::IntegerSums& sums, const Context& context);

}  // namespace corr::gpu
