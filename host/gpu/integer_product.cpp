#include "gpu/integer_product.hpp"

#include "integer_moments.hpp"

namespace corr::gpu {
namespace {

using kernels::IntegerPart;
using kernels::IntegerRows;
using kernels::IntegerTerm;

kernels::IntegerSide side_of(const LoadedPanel& panel) {
  return {panel.view.stats, panel.integers.totals, panel.integers.offset};
}

void sum_terms(const LoadedPanel& left, const LoadedPanel& right, const IntegerPart& part, const Cublas& cublas) {
  using enum IntegerRows::Part;
  const Index split_depth = left.integers.depth / part.sums.splits;
  const auto sum = [&](IntegerRows::Part of_left, IntegerRows::Part of_right, IntegerTerm term) {
    cublas.multiply({.type = CUDA_R_8I,
                     .left = left.integers.row(part.first_row, of_left),
                     .left_rows = round_up(part.rows, IntegerRows::row_group),
                     .right = right.integers.row(part.first_column, of_right),
                     .right_rows = round_up(part.columns, IntegerRows::row_group),
                     .operand_stride = left.integers.stride(),
                     .depth = split_depth,
                     .out = part.sums.of(term),
                     .out_stride = part.sums.columns,
                     .splits = part.sums.splits,
                     .split_step = split_depth,
                     .out_step = part.sums.split_step()});
  };
  const bool left_gaps = part.gaps_summed && left.summary.gap_rows > 0;
  const bool right_gaps = part.gaps_summed && right.summary.gap_rows > 0;
  sum(values, values, IntegerTerm::values_values);
  if (right_gaps) {
    sum(values, gaps, IntegerTerm::values_gaps);
    sum(squares, gaps, IntegerTerm::squares_gaps);
  }
  if (left_gaps) {
    sum(gaps, values, IntegerTerm::gaps_values);
    sum(gaps, squares, IntegerTerm::gaps_squares);
  }
  if (left_gaps && right_gaps) sum(gaps, gaps, IntegerTerm::gaps_gaps);
}

}  // namespace

void multiply_integers(const Job& job, const LoadedPanel& left, const LoadedPanel& right, const kernels::TileView& tile,
                       const kernels::IntegerSums& sums, const Context& context) {
  IntegerPart part{.left = side_of(left),
                   .right = side_of(right),
                   .observations = job.observations(),
                   .sums = sums,
                   .gaps_summed = job.visits_gaps(),
                   .gaps_propagate = job.missing != Missing::pairwise,
                   .min_overlap = job.min_overlap,
                   .moment = traits_of(job.method).moment.value_or(math::Moment::pearson)};
  for (part.first_row = 0; part.first_row < tile.rows; part.first_row += sums.rows) {
    part.rows = std::min(sums.rows, tile.rows - part.first_row);
    for (part.first_column = tile.diagonal ? part.first_row : 0; part.first_column < tile.columns;
         part.first_column += sums.columns) {
      part.columns = std::min(sums.columns, tile.columns - part.first_column);
      sum_terms(left, right, part, *context.cublas);
      kernels::finish_integers(part, tile, context.tile_stream.get());
    }
  }
}

}  // namespace corr::gpu
