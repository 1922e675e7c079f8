#pragma once

#include "cpu/pair_method.hpp"
#include "math/weighted_pairs.hpp"

namespace corr::cpu {

/// What pairs with gaps need beyond MomentGaps' sums if the observations have weights. It takes no memory without them.
class WeightedGaps {
 public:
  explicit WeightedGaps(const MethodSetup& setup);

  [[nodiscard]] const math::Weights& weights() const { return weights_; }
  void prepare(Index place) const;
  /// All weights less those in either row's gaps. Nothing if too little is left for that, or for the rows' sums, which
  /// are found in the same way, to be accurate.
  [[nodiscard]] std::optional<math::OverlapWeights> overlap(Index a, Index b) const;
  /// From the rows' original values.
  [[nodiscard]] math::PairValue recompute(Index a, Index b) const;

 private:
  /// Over the observations that neither row has.
  [[nodiscard]] math::OverlapWeights in_gaps_of_both(Index a, Index b) const;

  const RowStore& store_;
  math::Moment moment_;
  math::Weights weights_;
  math::OverlapWeights all_;
  Arrays<math::OverlapWeights> in_gaps_;
};

}  // namespace corr::cpu
