#pragma once

#include <vector>

#include "core/memory_meter.hpp"
#include "core/range.hpp"
#include "formats/heatmap/colour_scale.hpp"
#include "formats/heatmap/font.hpp"

namespace corr {
class OutputFile;
}

namespace corr::heatmap {

inline constexpr Colour white{255, 255, 255};

/// A white picture to draw on. What falls outside it is left out.
class Canvas {
 public:
  Canvas(Index width, Index height) : width_(width), height_(height), pixels_(width * height, white) {}

  void fill(Range xs, Range ys, Colour colour);
  /// Draws a line one pixel wide just outside the rectangle.
  void frame(Range xs, Range ys, Colour colour);
  /// The text starts at `left` and is centred on `middle`.
  void write(const Lettering& text, Index left, Index middle, Colour colour);
  /// The text reads upwards, ends at `top` and is centred on `middle`.
  void write_upwards(const Lettering& text, Index middle, Index top, Colour colour);

  void save_png(OutputFile& file) const;

 private:
  void blend(Index x, Index y, Colour colour, int coverage);

  Index width_;
  Index height_;
  std::vector<Colour> pixels_;
  MemoryCharge charge_{width_ * height_ * Index{sizeof(Colour)}};
};

}  // namespace corr::heatmap
