#include "formats/heatmap/heatmap.hpp"

#include "formats/heatmap/figure.hpp"

namespace corr {

Heatmap::Heatmap(const Job& job, HeatmapOrder order, ThreadPool& pool, std::optional<HeatmapRange> range)
    : job_(job),
      order_(order),
      collector_(heatmap::needs_averaging(job) ? heatmap::collect_pixels(job, order, pool, range)
                                               : heatmap::collect_cells(job, order, range)) {}

Heatmap::~Heatmap() = default;

Index Heatmap::bytes_needed(const Job& job) {
  const Index height = std::min(job.rows(), heatmap::resolution);
  const Index width = std::min(job.partners(), heatmap::resolution);
  const Index side = std::max(height, width);
  const Index grid = height * width * Index{sizeof(double)};
  // Sketches, sums and the tables of distances each fit in four square tables, and are gone before drawing starts.
  const Index collecting = 4 * side * side * Index{sizeof(float)};
  const Index canvas_and_png = 2 * heatmap::most_pixels(job) * Index{sizeof(heatmap::Colour)};
  const Index orders = (job.rows() + job.partners()) * Index{2 * sizeof(Index)};
  return grid + std::max(collecting, canvas_and_png) + orders;
}

void Heatmap::write(const Block& block) { collector_->write(block); }

void Heatmap::finish(OutputFile& file) {
  heatmap::Grid grid = collector_->take_grid();
  collector_.reset();
  heatmap::draw_figure(job_, order_, grid).save_png(file);
  rows_ = std::move(grid.rows);
  columns_ = std::move(grid.columns);
}

}  // namespace corr
