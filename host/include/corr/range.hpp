#pragma once

#include <algorithm>
#include <corr/matrix.hpp>

namespace corr {

/// The indices begin <= i < end.
struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] constexpr Index size() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return end <= begin; }
  [[nodiscard]] constexpr bool contains(Index index) const { return begin <= index && index < end; }
  /// How many runs of `step` indices cover it.
  [[nodiscard]] constexpr Index pieces(Index step) const { return (size() + step - 1) / step; }
  /// The index-th run of `step` indices; the last may be shorter.
  [[nodiscard]] constexpr Range piece(Index index, Index step) const {
    return {begin + index * step, std::min(end, begin + (index + 1) * step)};
  }
  bool operator==(const Range&) const = default;
};

}  // namespace corr
