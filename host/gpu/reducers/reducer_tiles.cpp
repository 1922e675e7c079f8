#include "gpu/reducers/reducer_tiles.hpp"

#include "fused_product.hpp"
#include "gpu/dense_product.hpp"
#include "precondition.hpp"

namespace corr::gpu {

ReducerTiles::ReducerTiles(const Job& job, const Plan& plan, const ReducerScratch& scratch, TileStream& stream,
                           Context& context)
    : job_(job), plan_(plan), scratch_(scratch), stream_(stream), context_(context), near_(job) {
  kernels::require(plan.panel_rows <= 1 << 16, "a reducer numbers a tile's rows in 16 bits");
  if (plan.screens) stream.clear(scratch.screen.counts, 2);
  if (near_.admits_all()) return;
  const auto upload = [&](Index* to, std::span<const Index> places) {
    check(cudaMemcpyAsync(to, places.data(), places.size_bytes(), cudaMemcpyHostToDevice, stream.get()), "upload");
  };
  upload(scratch.row_places, near_.row_places());
  if (!job.symmetric) upload(scratch.column_places, near_.column_places());
}

kernels::ReducedTile ReducerTiles::open(const Tile& tile, const math::Filter& filter) {
  return {.tile = stream_.open(tile),
          .first_row = tile.left.rows.begin,
          .first_column = tile.right.rows.begin,
          .observations = job_.observations(),
          .p_values = traits_of(job_.method).p_values,
          .student = job_.student_test(),
          .filter = filter};
}

kernels::ReducedTile ReducerTiles::compute(const Tile& tile, const math::Filter& filter) {
  const kernels::ReducedTile from = open(tile, filter);
  stream_.compute(tile, from.tile);
  if (near_.admits(tile.left.rows, tile.right.rows) != Neighbourhood::Admits::all) {
    kernels::hide_distant_pairs(from.tile, scratch_.row_places + from.first_row,
                                scratch_.column_places + from.first_column, near_.distance(), stream_.get());
  }
  return from;
}

bool ReducerTiles::can_screen(const Tile& tile) const {
  return plan_.screens && !tile.diagonal && stream_.is_one_fused_product(tile) &&
         std::min(tile.left.rows.size(), tile.right.rows.size()) >= kernels::FusedProduct::box_rows &&
         near_.admits(tile.left.rows, tile.right.rows) == Neighbourhood::Admits::all;
}

kernels::ReducedTile ReducerTiles::screen(const Tile& tile, const math::Filter& filter, const kernels::Cuts& of_rows,
                                          const std::optional<kernels::Cuts>& of_columns) {
  kernels::ReducedTile from = open(tile, filter);
  const Index rows = from.tile.rows;
  const Index columns = from.tile.columns;
  kernels::Screened& screened = from.screened;
  screened = {.marks = scratch_.screen,
              .most_marks = static_cast<unsigned>(rows * columns / cells_per_rescored_pair),
              .left = stream_.panel(tile.left).view.operand,
              .right = stream_.panel(tile.right).view.operand};
  turn_ = 1 - turn_;
  screened.marks.counts += turn_;
  const kernels::Screen screen{.rows = static_cast<int>(rows),
                               .columns = static_cast<int>(columns),
                               .depth = static_cast<int>(screened.left.depth),
                               .sign = filter.sign,
                               .row_cuts = of_rows,
                               .marks_columns = of_columns.has_value(),
                               .column_cuts = of_columns.value_or(kernels::Cuts{}),
                               .scratch = scratch_.screen,
                               .turn = turn_};
  const CUtensorMap left = map_rows(screened.left, 0, rows);
  const CUtensorMap right = map_rows(screened.right, 0, columns);
  kernels::screen(left, right, screen, context_.multiprocessors, stream_.get());
  const kernels::FusedProduct in_full{.rows = screen.rows,
                                      .columns = screen.columns,
                                      .low_offset = screen.depth,
                                      .split_depth = screen.depth,
                                      .finished = true,
                                      .out = from.tile.r,
                                      .only_if = {screened.marks.counts, screened.most_marks}};
  kernels::multiply_fused(left, right, in_full, context_.multiprocessors, stream_.get());
  return from;
}

}  // namespace corr::gpu
