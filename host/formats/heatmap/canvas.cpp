#include "formats/heatmap/canvas.hpp"

#include <fmt/core.h>
#include <png.h>

#include <memory>

#include "files/output_file.hpp"

namespace corr::heatmap {

void Canvas::blend(Index x, Index y, Colour colour, int coverage) {
  if (x < 0 || x >= width_ || y < 0 || y >= height_) return;
  Colour& pixel = pixels_[y * width_ + x];
  for (int channel = 0; channel < 3; ++channel) {
    pixel[channel] = (colour[channel] * coverage + pixel[channel] * (255 - coverage) + 127) / 255;
  }
}

void Canvas::fill(Range xs, Range ys, Colour colour) {
  for (Index y = ys.begin; y < ys.end; ++y) {
    for (Index x = xs.begin; x < xs.end; ++x) blend(x, y, colour, 255);
  }
}

void Canvas::frame(Range xs, Range ys, Colour colour) {
  for (const Index y : {ys.begin - 1, ys.end}) fill({xs.begin - 1, xs.end + 1}, {y, y + 1}, colour);
  for (const Index x : {xs.begin - 1, xs.end}) fill({x, x + 1}, ys, colour);
}

void Canvas::write(const Lettering& text, Index left, Index middle, Colour colour) {
  for (Index i = 0; i < std::ssize(text.coverage); ++i) {
    blend(left + i % text.width, middle - text.height / 2 + i / text.width, colour, text.coverage[i]);
  }
}

void Canvas::write_upwards(const Lettering& text, Index middle, Index top, Colour colour) {
  for (Index i = 0; i < std::ssize(text.coverage); ++i) {
    blend(middle - text.height / 2 + i / text.width, top + text.width - 1 - i % text.width, colour, text.coverage[i]);
  }
}

void Canvas::save_png(OutputFile& file) const {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width_;
  image.height = height_;
  image.format = PNG_FORMAT_RGB;
  // This turns the row filters off. They only hurt where few colours repeat.
  image.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  const auto bytes = std::make_unique_for_overwrite<char[]>(size);
  if (png_image_write_to_memory(&image, bytes.get(), &size, 0, pixels_.data(), 0, nullptr) == 0) {
    throw Error(fmt::format("{}: cannot encode the picture: {}", file.name(), image.message));
  }
  file.write(std::string_view(bytes.get(), size));
}

}  // namespace corr::heatmap
