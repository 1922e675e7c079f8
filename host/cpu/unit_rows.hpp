#pragma once

#include "cpu/pair_method.hpp"
#include "math/row_stats.hpp"

namespace corr::cpu {

struct UnitStats {
  math::Centring centring;
  /// The root of the sum of the squared terms, which the unit row was divided by.
  double norm;
  /// For covariance: the standard deviation, times centring.scale.
  double spread;
  /// The sum of the unit row.
  double total;
};

/// Rows centred and scaled to length 1, with 0 in their gaps, so that their products are correlations.
/// A row all of whose pairs are NaN is NaN itself, which the product spreads.
template <class T>
class UnitRows {
 public:
  explicit UnitRows(const MethodSetup& setup);

  /// `weights` is bicor's centring. If its cutoff is 0, the row is centred as the moment says.
  void prepare(Index place, const Row& row, const math::Centring& weights = {}) const;
  void make_nan(Index place) const;
  /// Puts the products into block.r, limited to [-1, 1] and with 1 or NaN on the diagonal.
  void multiply(const PairBlock<T>& block) const;

  const T* operator[](Index place) const { return values_[place]; }
  [[nodiscard]] const UnitStats& stats(Index place) const { return *stats_[place]; }

 private:
  void prepare_weighted(Index place, const Row& row) const;
  void multiply_stretch(const PairBlock<T>& block, Range stretch) const;

  const Job& job_;
  math::Moment moment_;
  Index observations_;
  Arrays<T> values_;
  Arrays<UnitStats> stats_;
  Arrays<double> totals_;
};

}  // namespace corr::cpu
