#pragma once

#include "formats/heatmap/canvas.hpp"
#include "formats/heatmap/collector.hpp"

namespace corr::heatmap {

/// The grid with its title, names and legend.
Canvas draw_figure(const Job& job, HeatmapOrder order, const Grid& grid);

/// No figure of this job has more pixels.
Index most_pixels(const Job& job);

}  // namespace corr::heatmap
