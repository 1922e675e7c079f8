#pragma once

#include "cpu/unit_rows.hpp"
#include "cpu/weighted_gaps.hpp"
#include "math/moments.hpp"

namespace corr::cpu {

/// Turns the products of unit rows with gaps into their pairs' values.
///
/// With 0 in the gaps, the product is already the sum over the shared observations. What is lacking is each side's sum
/// and sum of squares over them: its totals less what falls into the partner's gaps, so that the work grows with the
/// number of gaps. Where those sums cancel, the pair is computed anew from its original values.
template <class T>
class MomentGaps {
 public:
  MomentGaps(const MethodSetup& setup, const UnitRows<T>& units);

  void prepare(Index place) const { weighted_.prepare(place); }
  void correct(const PairBlock<T>& block) const;

  /// How many rows are summed at once, side by side in vectors.
  static constexpr Index lanes = 32;

 private:
  struct SideSums {
    T terms;
    T squares;
  };

  /// Calls visit(row, partner, terms, squares) for each pair with a gap, with indices into the two ranges of places.
  template <class Visit>
  void sum_sides(const PairBlock<T>& block, Range rows, Range partners, Visit visit) const;
  [[nodiscard]] bool trusts(double terms, double squares, double n, Index partner) const;
  [[nodiscard]] math::PairValue value_of(Index a, Index b, const math::PairSums& sums) const;
  [[nodiscard]] math::PairValue weighted_value_of(Index a, Index b, math::PairSums sums) const;
  [[nodiscard]] math::PairValue recompute(Index a, Index b, const math::PairSums& rough) const;

  const RowStore& store_;
  const UnitRows<T>& units_;
  math::Moment moment_;
  Index min_overlap_;
  WeightedGaps weighted_;
  Arrays<T> columns_;
  Arrays<double> lane_sums_;
  Arrays<SideSums> right_sums_;
};

}  // namespace corr::cpu
