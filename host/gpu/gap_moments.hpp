#pragma once

#include <optional>

#include "gpu/context.hpp"
#include "gpu/layout.hpp"

namespace corr::gpu {

/// Job::min_overlap for a pair with gaps. Where gaps propagate none is enough, and such pairs are only counted.
Index least_overlap_with_gaps(const Job& job);

/// How the pairs with gaps of one tile are multiplied: on the tensor cores with these low halves, which takes 8, 10 or
/// 12 fp16 products, or else in float64.
using GapArithmetic = std::optional<math::LowHalves>;
inline constexpr GapArithmetic gaps_in_float64 = std::nullopt;

/// The moment methods on pairs with gaps: products of the rows' terms, squares and masks, a part of the pairs and a
/// stretch of observations at a time. The context's cuBLAS must be started.
class GapMoments {
 public:
  GapMoments(const Job& job, const Plan& plan, const Scratch& scratch, const Context& context);

  /// The cheapest arithmetic for a tile with so many pairs to do. It may wait for a probe of the panels, and depends on
  /// nothing but them, so that the same tile always gives the same bits.
  [[nodiscard]] GapArithmetic choose(const kernels::PanelView& left, const kernels::PanelView& right,
                                     Index pairs) const;

  /// Queues the pairs' values and n on the tile stream. Every arithmetic keeps the accuracy promise for every pair.
  void compute(const kernels::PanelView& left, const kernels::PanelView& right, const kernels::PairList& pairs,
               GapArithmetic arithmetic, const kernels::TileView& tile) const;

 private:
  void square_in_float64(const kernels::PanelView& left, const kernels::PanelView& right,
                         const kernels::PairList& square, const kernels::TileView& tile) const;
  void in_fp16(const kernels::PanelView& left, const kernels::PanelView& right, const kernels::PairList& pairs,
               math::LowHalves low_halves, const kernels::TileView& tile) const;
  /// One stretch of a part's six products. The left stack has just the part's rows.
  void multiply_halves(const kernels::GapOperands& left, const kernels::GapOperands& right,
                       const kernels::PairList& part, math::LowHalves low_halves, bool accumulate, bool diagonal) const;
  [[nodiscard]] cudaStream_t stream() const { return context_.tile_stream.get(); }

  const Job& job_;
  const Plan& plan_;
  const Scratch& scratch_;
  const Context& context_;
  math::Moment moment_;
};

}  // namespace corr::gpu
