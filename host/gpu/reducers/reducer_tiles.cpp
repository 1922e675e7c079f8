#include "gpu/reducers/reducer_tiles.hpp"

#include "fused_sums.hpp"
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

bool ReducerTiles::is_plain_product(const Tile& tile) const {
  return stream_.is_one_fused_product(tile) &&
         near_.admits(tile.left.rows, tile.right.rows) == Neighbourhood::Admits::all;
}

CUtensorMap ReducerTiles::map_of(const Panel& panel) const {
  return map_rows(stream_.panel(panel).view.operand, 0, panel.rows.size());
}

kernels::FusedProduct ReducerTiles::product_of(const Tile& tile) const {
  const auto depth = static_cast<int>(stream_.panel(tile.left).view.operand.depth);
  return {.rows = static_cast<int>(tile.left.rows.size()),
          .columns = static_cast<int>(tile.right.rows.size()),
          .diagonal = tile.diagonal,
          .low_offset = depth,
          .split_depth = depth,
          .finished = true,
          .out = {}};
}

bool ReducerTiles::can_screen(const Tile& tile) const {
  return plan_.screens && !tile.diagonal && is_plain_product(tile) &&
         std::min(tile.left.rows.size(), tile.right.rows.size()) >= kernels::FusedProduct::box_rows;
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
  const CUtensorMap left = map_of(tile.left);
  const CUtensorMap right = map_of(tile.right);
  kernels::screen(left, right, screen, context_.multiprocessors, stream_.get());
  kernels::FusedProduct in_full = product_of(tile);
  in_full.out = from.tile.r;
  in_full.only_if = {screened.marks.counts, screened.most_marks};
  kernels::multiply_fused(left, right, in_full, context_.multiprocessors, stream_.get());
  return from;
}

void ReducerTiles::screen_into_bins(const Tile& tile, const math::Filter& filter,
                                    const kernels::MagnitudeCounts& magnitudes, unsigned long long* defined_pairs) {
  stream_.open(tile);
  const kernels::FusedProduct shape = product_of(tile);
  const kernels::Screen screen{.rows = shape.rows,
                               .columns = shape.columns,
                               .depth = shape.low_offset,
                               .row_cuts = {.all = filter.floor<float>()}};
  kernels::screen_into_bins(map_of(tile.left), map_of(tile.right), screen, magnitudes, context_.multiprocessors,
                            stream_.get());
  kernels::count_defined_pairs(stream_.panel(tile.left).view.operand, shape.rows,
                               stream_.panel(tile.right).view.operand, shape.columns, defined_pairs, stream_.get());
}

void ReducerTiles::add_row_sums(const Tile& tile, const math::Filter& filter, std::span<const math::SumTerm> terms) {
  const bool in_epilogue = is_plain_product(tile);
  const kernels::ReducedTile from = in_epilogue ? open(tile, filter) : compute(tile, filter);
  kernels::SomeTerms some{.term = {}, .total = static_cast<int>(terms.size())};
  for (; some.first < some.total; some.first += some.count) {
    some.count = std::min(kernels::SumStore::terms_at_once, some.total - some.first);
    std::copy_n(&terms[some.first], some.count, some.term);
    if (in_epilogue) {
      kernels::multiply_and_sum(map_of(tile.left), map_of(tile.right), product_of(tile), {filter, some, scratch_.sums},
                                context_.multiprocessors, stream_.get());
    } else {
      kernels::sum_runs(from, some, job_.method == Method::covariance, scratch_.sums, stream_.get());
    }
    kernels::add_runs(from, some, job_.symmetric, scratch_.sums, stream_.get());
  }
}

}  // namespace corr::gpu
