#pragma once

#include <memory>

#include "formats/heatmap/colour_scale.hpp"
#include "formats/heatmap/heatmap.hpp"
#include "formats/heatmap/linkage.hpp"

namespace corr::heatmap {

/// The most rows, and the most columns, that a picture tells apart.
inline constexpr Index resolution = 1000;

inline bool needs_averaging(const Job& job) { return std::max(job.rows(), job.partners()) > resolution; }

/// What a picture shows.
struct Grid {
  /// In the order shown. Along an axis with more variables than the resolution, these are means of neighbours.
  Matrix<double> values;
  Order rows;
  Order columns;
  Scale scale{};
};

/// Turns blocks into a grid.
class Collector : public BlockSink {
 public:
  /// Can be called once.
  virtual Grid take_grid() = 0;
};

/// Keeps every cell, and groups the variables by the result itself.
std::unique_ptr<Collector> collect_cells(const Job& job, HeatmapOrder order, std::optional<HeatmapRange> range = {});

/// Settles the order and the colours' scale from the sources first, and then keeps only a sum for each pixel.
std::unique_ptr<Collector> collect_pixels(const Job& job, HeatmapOrder order, ThreadPool& pool,
                                          std::optional<HeatmapRange> range = {});

}  // namespace corr::heatmap
