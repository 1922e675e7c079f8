#pragma once

#include <cuda_runtime_api.h>

#include "scratch.hpp"

namespace corr::kernels {

/// Fills the panel's ranks or, if it has none, leaves each row's biweight centring in its stats.
[[nodiscard]] cudaError_t sort_rows(const PanelView& panel, const SortScratch& scratch, cudaStream_t stream,
                                    double max_outliers = 1);

}  // namespace corr::kernels
