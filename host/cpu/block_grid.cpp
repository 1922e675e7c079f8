#include "cpu/block_grid.hpp"

#include <algorithm>

#include "model/encodings.hpp"

namespace corr::cpu {
namespace {

/// BLAS copies both sides of a block, which a large one repays. With short rows it matters more that the results stay
/// in the cache. Without a product, small blocks cost nothing and balance better.
Index largest_side(const Job& job) {
  if (!traits_of(job.method).moment) return 128;
  // A narrow band along the diagonal would fill little of a large block. Counting bits copies little, so its blocks
  // can be smaller still.
  const std::optional<Within>& within = job.selection.within;
  if (within && (within->bases || within->distance < 512)) return sums_genotypes(job) ? 48 : 192;
  return job.observations() < 768 ? 384 : 768;
}

/// Below this, a block is too little work for a task or too thin for a product.
Index smallest_side(const Job& job) {
  const bool product = traits_of(job.method).moment.has_value();
  const Index least_work = product ? 1 << 20 : 1 << 12;
  Index side = product ? 8 : 1;
  while (side * side * std::max<Index>(job.observations(), 32) < least_work) side *= 2;
  return side;
}

Index blocks_at_once(const Job& job, const Plan& plan, Index side) {
  const Index down = ceil_div(job.rows(), side);
  const Index in_job = job.symmetric ? down * (down + 1) / 2 : down * ceil_div(job.partners(), side);
  const Index in_tile =
      ceil_div(std::min(plan.panel_rows, job.rows()), side) * ceil_div(std::min(plan.panel_rows, job.partners()), side);
  return std::min(in_job, in_tile * plan.tile_buffers);
}

/// The length of the pieces that cut the rows evenly into at most `side`, in whole vectors where that fits.
Index even_step(Range rows, Index side) {
  return std::min(side, round_up(ceil_div(rows.size(), rows.pieces(side)), 16));
}

}  // namespace

BlockGrid::BlockGrid(const Job& job, const Plan& plan)
    : side_(largest_side(job)),
      most_rows_(std::min({side_, plan.panel_rows, job.rows()})),
      most_columns_(std::min({side_, plan.panel_rows, job.partners()})) {
  const Index smallest = smallest_side(job);
  const Index wanted = plan.threads == 1 ? 0 : 4 * plan.threads;
  while (side_ > smallest && blocks_at_once(job, plan, side_) < wanted) {
    side_ = std::max(smallest, side_ > 32 ? side_ * 3 / 4 / 16 * 16 : side_ / 2);
  }
}

std::vector<BlockGrid::Cell> BlockGrid::cells(const Tile& tile, Range rows, const Neighbourhood& near) const {
  const Index height = even_step(tile.left.rows, side_);
  const Index width = even_step(tile.right.rows, side_);
  std::vector<Cell> cells;
  for (Index i = 0; i < tile.left.rows.pieces(height); ++i) {
    const Range strip = tile.left.rows.piece(i, height);
    if (strip.end <= rows.begin || strip.begin >= rows.end) continue;
    for (Index j = tile.diagonal ? i : 0; j < tile.right.rows.pieces(width); ++j) {
      const Range columns = tile.right.rows.piece(j, width);
      if (near.admits(strip, columns) != Neighbourhood::Admits::none) cells.push_back({strip, columns});
    }
  }
  return cells;
}

}  // namespace corr::cpu
