#include "gpu/gap_moments.hpp"

#include <limits>

#include "gpu/dense_product.hpp"
#include "gpu/panel_stager.hpp"
#include "masked_moments.hpp"
#include "tensor_gaps.hpp"
#include "weighted_moments.hpp"

namespace corr::gpu {

using namespace kernels;
using math::LowHalves;

namespace {

RowList part_of(const RowList& list, Index start, Index most) {
  return {list.indices, list.first + start, std::min(most, list.count - start)};
}

/// Costs are in fp16 products of one pair, as measured on an H200.
GapArithmetic cheapest(const GapProbe& probe) {
  // With the epilogue. Each further kind of low halves adds a product for either side.
  constexpr Index without_low_halves = 12;
  // A doubtful pair is summed by itself, which reads both its rows.
  constexpr Index recomputing = 600;
  // Less than the float64 products take, so that a sample which is off by a little does no harm.
  constexpr Index in_float64 = 80;
  GapArithmetic best = gaps_in_float64;
  Index least = in_float64 * probe.pairs;
  for (int halves = 0; halves < math::low_halves_count; ++halves) {
    const Index cost = (without_low_halves + 2 * Index{halves}) * probe.pairs + recomputing * probe.doubtful[halves];
    if (cost >= least) continue;
    least = cost;
    best = static_cast<LowHalves>(halves);
  }
  // A sample without a single pair with gaps says nothing, and so few cost little.
  return probe.pairs > 0 ? best : LowHalves::both;
}

}  // namespace

Index least_overlap_with_gaps(const Job& job) {
  return job.missing == Missing::pairwise ? job.min_overlap : std::numeric_limits<Index>::max();
}

GapMoments::GapMoments(const Job& job, const Plan& plan, const Scratch& scratch, const Context& context)
    : job_(job),
      plan_(plan),
      scratch_(scratch),
      context_(context),
      moment_(traits_of(job.method).moment.value_or(math::Moment::pearson)) {}

GapArithmetic GapMoments::choose(const PanelView& left, const PanelView& right, Index pairs) const {
  // Below this many terms in a stretch, the probe and the further launches take longer than float64 does.
  constexpr Index least_work = Index{1} << 27;
  if (!plan_.gpu.gaps_on_tensor_cores) return gaps_in_float64;
  if (job_.math != Math::tensor && pairs * scratch_.tensor_gaps.left.depth < least_work) return gaps_in_float64;

  // The probe has its own stream, so that waiting for it does not drain the tiles that are queued.
  cudaStream_t own = context_.probe_stream.get();
  GapProbe probe{};
  probe_gaps(left, right, moment_, least_overlap_with_gaps(job_), scratch_.tensor_gaps.probe, own);
  check(cudaGetLastError(), "probe the gaps");
  check(cudaMemcpyAsync(&probe, scratch_.tensor_gaps.probe, sizeof probe, cudaMemcpyDeviceToHost, own),
        "probe the gaps");
  check(cudaStreamSynchronize(own), "probe the gaps");
  return cheapest(probe);
}

void GapMoments::compute(const PanelView& left, const PanelView& right, const PairList& pairs, GapArithmetic arithmetic,
                         const TileView& tile) const {
  if (arithmetic) return in_fp16(left, right, pairs, *arithmetic, tile);
  const Index side = scratch_.moments.side;
  for (Index top = 0; top < pairs.left.count; top += side) {
    for (Index start = tile.diagonal ? top : 0; start < pairs.right.count; start += side) {
      square_in_float64(left, right, {part_of(pairs.left, top, side), part_of(pairs.right, start, side)}, tile);
    }
  }
}

/// The left stack's order lets three products make all six sums.
void GapMoments::square_in_float64(const PanelView& left, const PanelView& right, const PairList& square,
                                   const TileView& tile) const {
  const MomentScratch& room = scratch_.moments;
  const Index rows = square.left.count;
  const Index columns = square.right.count;
  const Plane sums{room.sums, round_up(columns, 8)};
  const math::Weights weights = weights_on_gpu(job_, scratch_);
  for (Index first = 0; first < job_.observations(); first += room.depth) {
    const auto gather = [&](const PanelView& panel, const RowList& list, double* stack) {
      weights.given() ? gather_weighted_terms(panel, list, weights, first, room.depth, stack, stream())
                      : gather_terms(panel, list, first, room.depth, stack, stream());
    };
    gather(left, square.left, room.left);
    gather(right, square.right, room.right);
    const auto multiply = [&](Index from_left, Index of_right, Index into) {
      context_.cublas->multiply({CUDA_R_64F, room.left + from_left * rows * room.depth,
                                 std::max<Index>(stacked_count - from_left, 1) * rows,
                                 room.right + of_right * columns * room.depth, columns, room.depth, room.depth,
                                 &sums.at<double>(into * rows, 0), sums.stride, first > 0});
    };
    multiply(stacked_squares, stacked_masks, summed_aa);
    multiply(stacked_terms, stacked_terms, summed_ab);
    multiply(stacked_masks, stacked_squares, summed_bb);
    if (!weights.given()) continue;
    multiply(stacked_count, stacked_count, summed_count);
    if (moment_ == math::Moment::covariance) multiply(stacked_count + 1, stacked_count + 1, summed_count + 1);
  }
  const Index min_overlap = least_overlap_with_gaps(job_);
  weights.given() ? finish_weighted_moments(left, right, square, sums, weights, moment_, min_overlap, tile, stream())
                  : finish_moments(left, right, square, sums, moment_, min_overlap, tile, stream());
}

/// Goes down one wide run of the right rows after the other, so that short rows are gathered for it only once.
void GapMoments::in_fp16(const PanelView& left, const PanelView& right, const PairList& pairs, LowHalves low_halves,
                         const TileView& tile) const {
  const TensorGapScratch& room = scratch_.tensor_gaps;
  const Index observations = job_.observations();
  // A part that starts on the diagonal wastes half a square of its height. Lower ones waste less, but are more.
  const Index lower = std::max<Index>(round_up(pairs.right.count / 10, 512), 1024);
  const Index height = tile.diagonal ? std::min(room.left.rows, lower) : room.left.rows;
  for (Index start = 0; start < pairs.right.count; start += room.right.rows) {
    const RowList run = part_of(pairs.right, start, room.right.rows);
    const RowList facing = tile.diagonal ? part_of(pairs.left, 0, start + run.count) : pairs.left;
    for (Index top = 0; top < facing.count; top += height) {
      const Index skipped = tile.diagonal ? std::max<Index>(top - start, 0) : 0;
      const PairList part{part_of(facing, top, height), part_of(run, skipped, run.count)};
      const GapOperands of_left{room.left.stack, room.left.totals, part.left.count, room.left.depth};
      const GapOperands of_right{room.right.row(operand_terms, skipped), room.right.totals + skipped, room.right.rows,
                                 room.right.depth};
      for (Index first = 0; first < observations; first += of_left.depth) {
        gather_halves(left, part.left, first, of_left, stream());
        if (top == 0 || observations > of_left.depth) gather_halves(right, part.right, first, of_right, stream());
        multiply_halves(of_left, of_right, part, low_halves, first > 0, tile.diagonal && top >= start);
      }
      estimate_pairs(part, {room.products, of_left.totals, of_right.totals, observations},
                     {moment_, observations, low_halves}, least_overlap_with_gaps(job_), tile, room.doubtful, stream());
      recompute_pairs(left, right, part, room.doubtful, moment_, tile, stream());
    }
  }
}

void GapMoments::multiply_halves(const GapOperands& left, const GapOperands& right, const PairList& part,
                                 LowHalves low_halves, bool accumulate, bool diagonal) const {
  const Plane& products = scratch_.tensor_gaps.products;
  const Index rows = part.left.count;
  const Index columns = part.right.count;
  const auto plane_of = [&](GapProduct which) { return Plane{&products.at<float>(which * rows, 0), products.stride}; };
  // A row holds two halves, or its mask twice, so a product of twice the depth adds up both halves' products.
  const auto multiply = [&](const std::uint16_t* of_left, const std::uint16_t* of_right, Index halves, GapProduct into,
                            Index stacked = 1) {
    context_.cublas->multiply({CUDA_R_16F, of_left, stacked * rows, of_right, columns, 2 * left.depth,
                               halves * left.depth, plane_of(into).data, products.stride, accumulate});
  };
  const Index square_halves = low_halves == LowHalves::none ? 1 : 2;
  const Index unused = (2 - square_halves) * left.depth;
  multiply(left.row(operand_squares) + unused, right.row(operand_masks), square_halves, product_left_squares);
  multiply(left.row(operand_masks), right.row(operand_squares) + unused, square_halves, product_right_squares);
  const Index term_halves = low_halves == LowHalves::both ? 2 : 1;
  multiply(left.row(operand_masks), right.row(operand_terms), term_halves, product_right_terms);
  if (term_halves == 2) {
    multiply(left.row(operand_terms), right.row(operand_masks), 2, product_left_terms);
    multiply(left.row(operand_masks), right.row(operand_masks), 1, product_masks);
  } else {
    // The masks follow the terms, as their product follows the terms', so one call makes both.
    multiply(left.row(operand_terms), right.row(operand_masks), 1, product_left_terms, 2);
  }
  const auto terms_of = [](const GapOperands& side) {
    return Operand{side.row(operand_terms), Operand::Format::fp16_halves, side.depth};
  };
  sum_halves(terms_of(left), terms_of(right), {.rows = rows, .columns = columns, .sums = plane_of(product_terms)},
             diagonal, accumulate, plan_.fused, context_);
}

}  // namespace corr::gpu
