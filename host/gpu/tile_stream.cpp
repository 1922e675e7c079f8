#include "gpu/tile_stream.hpp"

#include "gpu/tile_delivery.hpp"

namespace corr::gpu {

kernels::TileView TileStream::open(const Tile& tile) {
  const LoadedPanel& left = panels_[tile.left];
  const LoadedPanel& right = panels_[tile.right];
  const TileBuffer& buffer = layout_.tiles[tile.buffer];
  kernels::TileView planes = job_.reduces() ? layout_.scratch.reducers.planes : buffer.planes;
  if (job_.gpu_outputs && writes_in_place(job_)) planes = planes_in(*job_.gpu_outputs, tile);
  planes.rows = tile.left.rows.size();
  planes.columns = tile.right.rows.size();
  planes.diagonal = tile.diagonal;
  planes.f64 = job_.precision == Precision::f64;
  if (!job_.counts && left.summary.gap_rows == 0 && right.summary.gap_rows == 0) planes.n = {};

  math_.start_libraries(left, right);
  if (job_.method == Method::covariance) clear(buffer.status, 1);
  const Index pairs = tile.diagonal ? planes.rows * (planes.rows + 1) / 2 : planes.rows * planes.columns;
  context_.tile_timers[tile.buffer].begin(get(), Phase::multiply,
                                          2 * static_cast<double>(pairs) * static_cast<double>(job_.observations()));
  return planes;
}

void TileStream::compute(const Tile& tile, const kernels::TileView& planes) {
  math_.compute(panels_[tile.left], panels_[tile.right], planes, layout_.tiles[tile.buffer].status);
}

bool TileStream::is_one_fused_product(const Tile& tile) const {
  return layout_.scratch.dense.unused && panels_[tile.left].summary.gap_rows == 0 &&
         panels_[tile.right].summary.gap_rows == 0 && job_.method != Method::covariance && job_.supplier == nullptr &&
         job_.value_map().is_identity() && !job_.has_own_pair(tile.left.rows, tile.right.rows);
}

Completion TileStream::close(const Tile& tile, const std::function<void(const Completion&)>& next) {
  return after_tile(job_, tile, layout_.tiles[tile.buffer], context_, pool_, next);
}

}  // namespace corr::gpu
