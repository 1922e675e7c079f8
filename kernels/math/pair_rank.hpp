#pragma once

#include "math/common.hpp"

namespace corr::math {

/// A pair's place among all pairs: stronger first, ties to the lower row and then the lower column.
struct PairRank {
  double strength;
  std::int32_t row;
  std::int32_t col;

  [[nodiscard]] CORR_HOST_DEVICE bool before(const PairRank& other) const {
    if (strength != other.strength) return strength > other.strength;
    return row != other.row ? row < other.row : col < other.col;
  }
};

/// The pairs that are weaker than `below`, up to and including `last`. By default, all pairs.
struct RankRange {
  double below = infinity;
  PairRank last{-infinity, INT32_MAX, INT32_MAX};

  [[nodiscard]] CORR_HOST_DEVICE bool contains(const PairRank& rank) const {
    return rank.strength < below && !last.before(rank);
  }
};

}  // namespace corr::math
