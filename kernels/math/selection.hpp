#pragma once

#include "math/student.hpp"

namespace corr::math {

/// Where a pair's p-value comes from. Kendall's needs the ties, so its tiles carry it.
enum class PValues { none, student, in_tile };

/// An edge as a backend hands it over.
struct KeptPair {
  double r;
  double p;
  std::int32_t row;
  std::int32_t col;
  std::int32_t n;
};

/// Which pairs a reducer keeps. A NaN pair has a NaN strength, and so passes no filter.
struct Filter {
  /// Strength is |r| for 0, and otherwise r times this: 1 or -1.
  int sign = 0;
  double least_strength = -infinity;
  /// Applied to a cheap lower bound on p, so that it passes a few pairs too many.
  double most_p = 1;
  /// A pair whose |r| is smaller fails most_p whatever its n, and needs no p-value.
  double least_magnitude = 0;

  template <class T>
  [[nodiscard]] CORR_HOST_DEVICE T strength(T r) const {
    return sign == 0 ? std::fabs(r) : r * static_cast<T>(sign);
  }

  /// least_strength rounded up to T, so that comparing in T decides as comparing in double would.
  template <class T>
  [[nodiscard]] CORR_HOST_DEVICE T floor() const {
    const auto nearest = static_cast<T>(least_strength);
    return nearest < least_strength ? std::nextafter(nearest, static_cast<T>(infinity)) : nearest;
  }
};

/// A partner's place in a top-k list.
template <class T>
struct Rank {
  T strength;
  std::int32_t col;

  /// Stronger first, ties to the lower index.
  [[nodiscard]] CORR_HOST_DEVICE bool before(const Rank& other) const {
    return (strength > other.strength) | ((strength == other.strength) & (col < other.col));
  }
};

/// A top-k list is an unsorted buffer with a bar. Partners that come before the bar are appended, which costs far less
/// than keeping a heap. When the buffer fills, the bar is raised and all that fall behind it are dropped.
///
/// This finds the new bar by quickselect, without moving anything: an entry such that from `least` to `most` of the
/// `size` entries are not behind it. count_up_to(rank) counts those. It needs 1 <= least <= most < size.
template <class RankAt, class CountUpTo>
CORR_HOST_DEVICE auto find_bar(int size, int least, int most, RankAt rank_at, CountUpTo count_up_to) {
  using RankType = decltype(rank_at(0));
  RankType too_high{static_cast<decltype(RankType::strength)>(infinity), -1};
  RankType too_low{-too_high.strength, INT32_MAX};
  // Pivots are drawn by a congruential generator, so that no order of the entries is slow.
  for (std::uint32_t draw = 1;; draw = draw * 1664525U + 1013904223U) {
    const RankType pivot = rank_at(static_cast<int>(std::uint64_t{draw} * static_cast<std::uint32_t>(size) >> 32));
    if (!too_high.before(pivot) || !pivot.before(too_low)) continue;
    const int count = count_up_to(pivot);
    if (count >= least && count <= most) return pivot;
    (count < least ? too_high : too_low) = pivot;
  }
}

/// How many entries a list of k may keep when its bar is raised. Some slack saves most of quickselect's rounds.
CORR_HOST_DEVICE int most_kept(int k) { return k + k / 16; }

}  // namespace corr::math
