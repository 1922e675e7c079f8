#include "gpu/choices.hpp"

#include "gpu/stage_layout.hpp"
#include "scratch.hpp"

namespace corr::gpu {
namespace {

constexpr Index fused_block_side = 128;

/// A part of few blocks cannot fill the GPU, so split-K sums several stretches of its rows side by side.
Index splits_for_cublas(Index rows, Index columns, Index depth) {
  constexpr Index blocks_at_once = 128;
  const Index blocks = ceil_div(std::min(rows, most_part_rows), fused_block_side) *
                       ceil_div(std::min(columns, most_part_columns), fused_block_side);
  const Index room = blocks_at_once / blocks;
  return room >= 8 && depth >= 8192 ? std::min(room, depth / 1024) : 1;
}

/// What the fused kernel takes for a tile, in the time that one block takes for one observation.
class FusedCost {
 public:
  /// Those of an H100. A constant, so that the bits of a result do not depend on the card.
  static constexpr Index multiprocessors = 132;

  FusedCost(Index rows, Index columns, bool diagonal, Index depth)
      : rows_(rows), columns_(columns), diagonal_(diagonal), depth_(depth) {}

  [[nodiscard]] Index blocks() const { return blocks_of(rows_, columns_, diagonal_); }

  [[nodiscard]] Index with(Index splits) const {
    if (splits == 1 && depth_ <= kernels::longest_float_sum) return waves(blocks(), 1);
    // Partial sums take a second launch, and are written and read again.
    constexpr Index launches = 512;
    constexpr Index each_partial_block = 3;
    Index cost = 0;
    for (Index top = 0; top < rows_; top += most_part_rows) {
      for (Index start = diagonal_ ? top : 0; start < columns_; start += most_part_columns) {
        const Index part = blocks_of(std::min(most_part_rows, rows_ - top),
                                     std::min(most_part_columns, columns_ - start), diagonal_ && start == top);
        cost += waves(part, splits) + launches + each_partial_block * part * (splits + 1);
      }
    }
    return cost;
  }

 private:
  static Index blocks_of(Index rows, Index columns, bool diagonal) {
    const Index down = ceil_div(rows, fused_block_side);
    return down * ceil_div(columns, fused_block_side) - (diagonal ? down * (down - 1) / 2 : 0);
  }

  [[nodiscard]] Index waves(Index blocks, Index splits) const {
    constexpr Index epilogue = 192;
    return ceil_div(blocks * splits, multiprocessors) * (ceil_div(depth_, splits) + epilogue);
  }

  Index rows_;
  Index columns_;
  bool diagonal_;
  Index depth_;
};

/// Split-K fills a last wave of blocks that would leave much of the GPU idle. After a few waves that matters little.
Index splits_for_fused(Index rows, Index columns, bool diagonal, Index depth) {
  constexpr Index few_waves = 8 * FusedCost::multiprocessors;
  const FusedCost cost(rows, columns, diagonal, depth);
  if (depth < 2048) return 1;
  // A stretch is no shorter than a part is wide, so that the partial sums take no more memory than the rows do.
  const Index shortest = std::clamp<Index>(columns, 256, most_part_columns);
  const Index most = std::min({depth / shortest, few_waves / cost.blocks(), FusedCost::multiprocessors});
  Index best = 1;
  for (Index splits = 2, least = most > 1 ? cost.with(1) : 0; splits <= most; ++splits) {
    if (const Index tried = cost.with(splits); tried < least) {
      least = tried;
      best = splits;
    }
  }
  return best;
}

/// Signs cost N squared for each row and far less for each pair, so they pay on large tiles of short rows.
bool signs_pay(Index side, Index observations) {
  return side >= 256 && observations >= 2 && observations <= std::min<Index>(4 * side, 8192);
}

}  // namespace

GpuChoices make_choices(const Job& job, const Plan& plan) {
  const MethodTraits& method = traits_of(job.method);
  const Index rows = std::min(plan.panel_rows, job.rows());
  const Index columns = std::min(plan.panel_rows, job.partners());
  const Index observations = job.observations();
  // The error bound is one on r without weights, and a covariance would need more.
  const bool bounded = !method.ranked && job.method != Method::covariance && job.weights == nullptr;
  const Index depth = operand_depth(job, plan);
  const bool one_triangle = job.symmetric && rows == job.rows();
  // Screening leaves out more work than split-K could spread, but only off the diagonal.
  const bool screened = plan.screens && !one_triangle;
  return {
      .splits = !method.moment || screened ? 1
                : plan.fused               ? splits_for_fused(rows, columns, one_triangle, depth)
                                           : splits_for_cublas(rows, columns, depth),
      .gaps_on_tensor_cores = job.visits_gaps() && bounded && job.precision == Precision::f32 &&
                              job.math != Math::sgemm && observations <= kernels::longest_counted_in_float,
      .kendall_by_signs = !method.moment && signs_pay(std::min(rows, columns), observations),
      .sorts_in_shared_memory =
          (method.sorts() || stages_sort(job)) && observations <= kernels::SortScratch::longest_in_shared,
      .downloads_mirror_images = job.delivery == Delivery::blocks && job.symmetric && plan.threads < many_copy_threads};
}

Index operand_depth(const Job& job, const Plan& plan) {
  return round_up(std::max<Index>(job.observations(), 1), plan.product == Product::tensor ? 64 : 8);
}

}  // namespace corr::gpu
