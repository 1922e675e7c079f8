#include "gpu/tile_math.hpp"

#include <limits>

#include "finish.hpp"
#include "gpu/dense_product.hpp"
#include "gpu/integer_product.hpp"
#include "masked_moments.hpp"
#include "ranked_pairs.hpp"

namespace corr::gpu {

using kernels::PairList;
using kernels::PanelView;
using kernels::TileView;

bool TileMath::needs_gap_path(const LoadedPanel& left, const LoadedPanel& right) const {
  const bool gaps = left.summary.gap_rows > 0 || right.summary.gap_rows > 0;
  return gaps && job_.visits_gaps() && plan_.product != Product::int8;
}

void TileMath::start_libraries(const LoadedPanel& left, const LoadedPanel& right) {
  const bool for_product = plan_.product == Product::exact ? scratch_.kendall.shifts > 0 : !plan_.fused;
  const bool for_gaps = needs_gap_path(left, right) && !traits_of(job_.method).ranked;
  if (context_.cublas || !(for_product || for_gaps)) return;
  const auto timer = timeline_.measure(Phase::startup);
  context_.cublas = std::make_unique<Cublas>(stream());
}

void TileMath::compute(const LoadedPanel& left, const LoadedPanel& right, const TileView& tile,
                       kernels::TileStatus* status) {
  const bool gap_path = needs_gap_path(left, right);
  if (plan_.product == Product::exact) {
    score(left.view, right.view, tile);
  } else if (plan_.product == Product::int8) {
    multiply_integers(job_, left, right, tile, scratch_.integers, context_);
  } else if (!gap_path || (left.without_gaps().count > 0 && right.without_gaps().count > 0)) {
    multiply_dense(left.view.operand, right.view.operand, tile, plan_.fused, scratch_.dense, context_);
  }
  if (gap_path) {
    patch(left.view, right.view, {left.with_gaps(), right.all()}, tile);
    if (!tile.diagonal) patch(left.view, right.view, {left.without_gaps(), right.with_gaps()}, tile);
  }
  const kernels::Epilogue epilogue{.covariance = job_.method == Method::covariance,
                                   .student_p = job_.wants_student_matrix(),
                                   .student = job_.student_test(),
                                   .value_map = job_.value_map()};
  if (epilogue.covariance || epilogue.student_p || !epilogue.value_map.is_identity() || tile.n.data != nullptr) {
    kernels::finish_tile(left.view, right.view, epilogue, tile, status, stream());
  }
}

void TileMath::score(const PanelView& left, const PanelView& right, const TileView& tile) {
  const KendallScratch& room = scratch_.kendall;
  if (room.shifts == 0) kernels::count_concordance(left, right, scratch_.pairs, tile, room.scores, stream());
  const Range shifts{1, job_.observations() / 2 + 1};
  const Index shift_length = round_up(job_.observations(), 16);
  for (Index piece = 0; room.shifts > 0 && piece < shifts.pieces(room.shifts); ++piece) {
    const Range some = shifts.piece(piece, room.shifts);
    const kernels::Signs of_left{room.left, round_up(tile.rows, 16), shift_length, some.begin, some.size()};
    kernels::Signs of_right = of_left;
    kernels::write_signs(left, of_left, stream());
    if (!tile.diagonal) {
      of_right.data = room.right;
      of_right.rows = round_up(tile.columns, 16);
      kernels::write_signs(right, of_right, stream());
    }
    const Index depth = some.size() * shift_length;
    context_.cublas->multiply({CUDA_R_8I, of_left.data, of_left.rows, of_right.data, of_right.rows, depth, depth,
                               room.scores.data, room.scores.stride, piece > 0});
  }
  kernels::kendall_without_gaps(left, right, {room.scores, room.shifts == 0}, job_.min_overlap, tile, stream());
}

void TileMath::patch(const PanelView& left, const PanelView& right, const PairList& pairs, const TileView& tile) {
  if (pairs.left.count == 0 || pairs.right.count == 0) return;
  // When gaps propagate, these pairs are only counted.
  const Index min_overlap = job_.missing == Missing::pairwise ? job_.min_overlap : std::numeric_limits<Index>::max();
  if (job_.method == Method::spearman) {
    return kernels::spearman_with_gaps(left, right, pairs, min_overlap, scratch_.pairs, tile, stream());
  }
  if (job_.method == Method::kendall) {
    return kernels::kendall_with_gaps(left, right, pairs, {scratch_.kendall.scores, scratch_.kendall.shifts == 0},
                                      min_overlap, scratch_.pairs, tile, stream());
  }
  const Index side = scratch_.moments.side;
  const auto part = [side](const kernels::RowList& list, Index start) {
    return kernels::RowList{list.indices, list.first + start, std::min(side, list.count - start)};
  };
  for (Index top = 0; top < pairs.left.count; top += side) {
    for (Index start = tile.diagonal ? top : 0; start < pairs.right.count; start += side) {
      const PairList square{part(pairs.left, top), part(pairs.right, start)};
      const kernels::Plane sums{scratch_.moments.sums, round_up(square.right.count, 8)};
      sum_masked(left, right, square, sums);
      kernels::finish_moments(left, right, square, sums, traits_of(job_.method).moment.value_or(math::Moment::pearson),
                              min_overlap, tile, stream());
    }
  }
}

/// The left stack's order lets three products make all six sums.
void TileMath::sum_masked(const PanelView& left, const PanelView& right, const PairList& pairs,
                          const kernels::Plane& sums) {
  using namespace kernels;
  const MomentScratch& room = scratch_.moments;
  const Index rows = pairs.left.count;
  const Index columns = pairs.right.count;
  for (Index first = 0; first < job_.observations(); first += room.depth) {
    gather_terms(left, pairs.left, first, room.depth, room.left, stream());
    gather_terms(right, pairs.right, first, room.depth, room.right, stream());
    const auto multiply = [&](Stacked from_left, Stacked of_right, Summed into) {
      context_.cublas->multiply({CUDA_R_64F, room.left + from_left * rows * room.depth,
                                 (stacked_count - from_left) * rows, room.right + of_right * columns * room.depth,
                                 columns, room.depth, room.depth, &sums.at<double>(into * rows, 0), sums.stride,
                                 first > 0});
    };
    multiply(stacked_squares, stacked_masks, summed_aa);
    multiply(stacked_terms, stacked_terms, summed_ab);
    multiply(stacked_masks, stacked_squares, summed_bb);
  }
}

}  // namespace corr::gpu
