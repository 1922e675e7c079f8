#pragma once

#include <corr/matrix.hpp>

#include "run/executor.hpp"
#include "run/tile_flow.hpp"

namespace corr {

/// The outcome of Benjamini-Hochberg: the p-values that pass, and their q-values.
class Discoveries {
 public:
  /// Takes two passes over all tiles: a histogram of p brackets the cut, then the pairs below it are ranked exactly.
  Discoveries(const Execution& run, TileFlow& flow, double level);

  /// The largest p that passes; negative if none does.
  [[nodiscard]] double most_p() const { return count_ > 0 ? table_(0, count_ - 1) : -1; }
  /// For a p that passes.
  [[nodiscard]] double q_value(double p) const;

 private:
  /// Ascending p in the first row, q in the second.
  Matrix<double> table_;
  Index count_ = 0;
};

}  // namespace corr
