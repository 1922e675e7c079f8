#pragma once

#include <cuda_runtime_api.h>

#include "math/value_map.hpp"
#include "views.hpp"

namespace corr::kernels {

/// Turns a panel's raw rows, which hold correlations with all variables, into links, and fills in its connectivities.
void make_links(const PanelView& panel, const math::ValueMap& adjacency, cudaStream_t stream);

/// Turns a tile's cosines of rows of links into their topological overlap, and applies `map` to that.
void finish_overlap(const PanelView& left, const PanelView& right, const math::ValueMap& map, const TileView& tile,
                    cudaStream_t stream);

}  // namespace corr::kernels
