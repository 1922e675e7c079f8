#pragma once

#include <span>
#include <vector>

#include "model/job.hpp"
#include "reference/pair.hpp"
#include "reference/ranks.hpp"

namespace corr::reference {

/// A standard deviation as mantissa and exponent, since a double may not hold it.
struct Spread {
  double mantissa = 0;
  int exponent = 0;
};

/// A variable, with what its method derives from all of its own observations.
struct Row {
  std::vector<double> values;
  bool has_gap = false;
  /// For Spearman and Kendall.
  Ranking ranking;
  /// For bicor.
  std::vector<double> biweighted;
  /// For covariance, without gaps.
  Spread spread;
};

/// Rows that are ready to be correlated.
class RowSet {
 public:
  /// What one row holds for each observation, and what one thread needs besides while it works.
  static constexpr Index bytes_per_value = 24;
  static constexpr Index scratch_bytes_per_value = 48;

  RowSet(const Job& job, Index rows, Index observations);

  /// Different rows may be set from different threads.
  void set(Index index, std::span<const double> values, bool had_zero_mad = false);

  /// Each of these rows against each of the others, row by row.
  [[nodiscard]] std::vector<Pair> correlate(const RowSet& others) const;

  /// Of a row without gaps, for any method but Kendall's.
  [[nodiscard]] std::span<const double> direction(Index index) const {
    return std::span(directions_).subspan(index * observations_, observations_);
  }
  [[nodiscard]] const Spread& spread(Index index) const { return rows_[index].spread; }

 private:
  const Job& job_;
  Index observations_;
  std::vector<Row> rows_;
  /// The gap-free rows as unit vectors, whose products are their correlations.
  std::vector<double> directions_;
};

}  // namespace corr::reference
