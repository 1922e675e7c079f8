#pragma once

#include <corr/names.hpp>
#include <optional>

namespace corr {

enum class HeatmapOrder { grouped, input };
template <>
inline constexpr std::array names_of<HeatmapOrder>{"grouped"sv, "input"sv};

/// The values at the blue end and at the red end of the colours.
struct HeatmapRange {
  double low = -1;
  double high = 1;
  /// Instead, fit both to the values off the diagonal.
  bool automatic = false;
};

struct HeatmapStyle {
  /// Default grouped.
  std::optional<HeatmapOrder> order{};
  /// Default -1 to 1, or for values without bounds a range about 0 that fits them.
  std::optional<HeatmapRange> range{};
};

}  // namespace corr
