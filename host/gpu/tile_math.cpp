#include "gpu/tile_math.hpp"

#include "finish.hpp"
#include "gpu/dense_product.hpp"
#include "gpu/integer_product.hpp"
#include "overlap.hpp"
#include "own_pairs.hpp"
#include "ranked_pairs.hpp"

namespace corr::gpu {

using kernels::PairList;
using kernels::PanelView;
using kernels::TileView;

namespace {

bool has_gaps(const LoadedPanel& left, const LoadedPanel& right) {
  return left.summary.gap_rows > 0 || right.summary.gap_rows > 0;
}

}  // namespace

bool TileMath::needs_gap_path(const LoadedPanel& left, const LoadedPanel& right) const {
  return has_gaps(left, right) && job_.visits_gaps() && plan_.product != Product::int8;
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
  const bool all_counted = correlate(left, right, tile);
  if (job_.supplier != nullptr) return kernels::finish_overlap(left.view, right.view, job_.value_map(), tile, stream());
  if (job_.has_own_pair(left.rows, right.rows) && (job_.reduces() || job_.method != Method::covariance)) {
    kernels::set_own_pairs(tile, scratch_.stages.own_columns + left.rows.begin, right.rows.begin,
                           job_.reduces() ? math::not_a_number : 1, stream());
  }
  const kernels::Epilogue epilogue{.gaps = has_gaps(left, right),
                                   .covariance = job_.method == Method::covariance,
                                   .student_p = job_.wants_student_matrix(),
                                   .student = job_.student_test(),
                                   .value_map = job_.value_map()};
  if (epilogue.changes_r() || epilogue.student_p || (tile.n.data != nullptr && !all_counted)) {
    kernels::finish_tile(left.view, right.view, epilogue, tile, status, stream());
  }
}

bool TileMath::correlate(const LoadedPanel& left, const LoadedPanel& right, const TileView& tile) {
  const Index cells = tile.rows * tile.columns;
  const Index complete = needs_gap_path(left, right) ? left.without_gaps().count * right.without_gaps().count : cells;
  const GapArithmetic arithmetic =
      complete < cells ? gaps_.choose(left.view, right.view, cells - complete) : gaps_in_float64;
  // The dense product does the whole tile, for about a fifth of what fp16 products with gaps cost. For fewer complete
  // pairs than that it does not pay.
  if (arithmetic && 5 * complete < cells) {
    gaps_.compute(left.view, right.view, {{.count = tile.rows}, {.count = tile.columns}}, arithmetic, tile);
    return true;
  }
  if (plan_.product == Product::exact) {
    score(left.view, right.view, tile);
  } else if (plan_.product == Product::int8) {
    multiply_integers(job_, left, right, tile, scratch_.integers, context_);
  } else if (complete > 0) {
    multiply_dense(left.view.operand, right.view.operand, tile, plan_.fused, scratch_.dense, context_);
  }
  if (complete == cells) return false;
  patch(left.view, right.view, {left.with_gaps(), right.all()}, arithmetic, tile);
  if (!tile.diagonal) patch(left.view, right.view, {left.without_gaps(), right.with_gaps()}, arithmetic, tile);
  return complete == 0;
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

void TileMath::patch(const PanelView& left, const PanelView& right, const PairList& pairs, GapArithmetic arithmetic,
                     const TileView& tile) {
  if (pairs.left.count == 0 || pairs.right.count == 0) return;
  const Index min_overlap = least_overlap_with_gaps(job_);
  if (job_.method == Method::spearman) {
    return kernels::spearman_with_gaps(left, right, pairs, min_overlap, scratch_.pairs, tile, stream());
  }
  if (job_.method == Method::kendall) {
    return kernels::kendall_with_gaps(left, right, pairs, {scratch_.kendall.scores, scratch_.kendall.shifts == 0},
                                      min_overlap, scratch_.pairs, tile, stream());
  }
  gaps_.compute(left, right, pairs, arithmetic, tile);
}

}  // namespace corr::gpu
