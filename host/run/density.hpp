#pragma once

#include <optional>

#include "run/executor.hpp"
#include "run/tile_flow.hpp"

namespace corr {

/// A pair's place among all pairs: stronger first, ties to the lower row and then the lower column.
struct PairRank {
  double strength;
  std::int32_t row;
  std::int32_t col;

  [[nodiscard]] bool before(const PairRank& other) const {
    if (strength != other.strength) return strength > other.strength;
    return row != other.row ? row < other.row : col < other.col;
  }
};

/// The last pair that a density keeps, or nothing if it keeps none. It takes two passes over all tiles: a histogram of
/// strengths brackets the cut, and the pairs of that bin are ranked. A bin too full for that is first divided further.
std::optional<PairRank> find_density_cut(const Execution& run, TileFlow& flow, double density);

}  // namespace corr
