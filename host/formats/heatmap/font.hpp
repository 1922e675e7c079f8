#pragma once

#include <corr/matrix.hpp>
#include <cstdint>
#include <string_view>
#include <vector>

namespace corr::heatmap {

/// A line of type, as how much of each pixel it covers. Its capitals are centred in its height.
struct Lettering {
  Index width = 0;
  Index height = 0;
  std::vector<std::uint8_t> coverage{};
};

/// Sets UTF-8 text at `size` pixels to the em. Text wider than `most_width` loses its middle to an ellipsis.
Lettering typeset(std::string_view text, float size, Index most_width);

}  // namespace corr::heatmap
