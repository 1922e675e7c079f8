#pragma once

#include <corr/matrix.hpp>
#include <span>

#include "run/executor.hpp"
#include "run/sorted_p_values.hpp"
#include "run/tile_flow.hpp"

namespace corr {

/// The outcome of Benjamini-Hochberg: the p-values that pass, and their q-values.
class Discoveries {
 public:
  /// Takes two passes over all tiles: a histogram of p brackets the cut, then the pairs below it are ranked exactly.
  Discoveries(const Execution& run, TileFlow& flow, double level);

  /// The largest p that passes; negative if none does.
  [[nodiscard]] double most_p() const { return count_ > 0 ? p_[count_ - 1] : -1; }
  /// For a p that passes.
  [[nodiscard]] double q_value(double p) const { return table_(1, std::min(p_.count_below(p), count_ - 1)); }
  /// The pairs that were ranked, by row and column, which spare the selection a third pass. All that pass are among
  /// them. Empty if the budget had no room for them, or if top-k needs a pass of its own anyway.
  [[nodiscard]] std::span<const math::KeptPair> ranked_pairs() const { return ranked_; }

 private:
  /// Ascending p in the first row, q in the second.
  Matrix<double> table_;
  SortedPValues p_;
  Matrix<math::KeptPair> room_for_pairs_;
  std::span<const math::KeptPair> ranked_;
  Index count_ = 0;
};

}  // namespace corr
