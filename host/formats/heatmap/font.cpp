#include "formats/heatmap/font.hpp"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cmath>
#include <string>

#define STBTT_STATIC
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_truetype.h>

#include "formats/text/fields.hpp"

// DejaVu Sans is part of the binary, so that pictures look the same on a machine without fonts.
asm(".pushsection .rodata\n"
    "corr_heatmap_font: .incbin \"" CORR_FONT_FILE
    "\"\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const unsigned char corr_heatmap_font[];

namespace corr::heatmap {
namespace {

class Face {
 public:
  explicit Face(float size) {
    stbtt_InitFont(&font_, corr_heatmap_font, 0);
    scale_ = stbtt_ScaleForMappingEmToPixels(&font_, size);
  }

  [[nodiscard]] float width(const std::u32string& letters) const {
    float sum = 0;
    for (std::size_t i = 0; i < letters.size(); ++i) sum += advance(letters, i);
    return sum;
  }

  void draw(const std::u32string& letters, Index baseline, Lettering& line) const {
    float pen = 1;
    for (std::size_t i = 0; i < letters.size(); ++i) {
      draw_letter(static_cast<int>(letters[i]), pen, baseline, line);
      pen += advance(letters, i);
    }
  }

 private:
  [[nodiscard]] float advance(const std::u32string& letters, std::size_t index) const {
    const auto letter = static_cast<int>(letters[index]);
    int units = 0;
    stbtt_GetCodepointHMetrics(&font_, letter, &units, nullptr);
    units += stbtt_GetCodepointKernAdvance(&font_, letter, static_cast<int>(letters[index + 1]));
    return static_cast<float>(units) * scale_;
  }

  void draw_letter(int letter, float pen, Index baseline, Lettering& line) const {
    int width = 0;
    int height = 0;
    int left = 0;
    int top = 0;
    unsigned char* glyph = stbtt_GetCodepointBitmapSubpixel(&font_, scale_, scale_, pen - std::floor(pen), 0, letter,
                                                            &width, &height, &left, &top);
    for (Index i = 0; glyph != nullptr && i < width * height; ++i) {
      const Index x = static_cast<Index>(pen) + left + i % width;
      const Index y = baseline + top + i / width;
      if (x < 0 || x >= line.width || y < 0 || y >= line.height) continue;
      std::uint8_t& covered = line.coverage[y * line.width + x];
      covered = std::min(255, covered + glyph[i]);
    }
    stbtt_FreeBitmap(glyph, nullptr);
  }

  stbtt_fontinfo font_{};
  float scale_;
};

/// Names in a family often differ only at their ends, so both ends stay.
std::u32string shorten(const std::u32string& whole, const Face& face, float most_width) {
  constexpr std::size_t most_letters = 200;
  if (whole.size() <= most_letters && face.width(whole) <= most_width) return whole;
  for (std::size_t kept = std::min(whole.size(), most_letters); kept > 0; --kept) {
    std::u32string letters = whole.substr(0, kept - kept / 2) + U'…' + whole.substr(whole.size() - kept / 2);
    if (face.width(letters) <= most_width) return letters;
  }
  return U"…";
}

}  // namespace

Lettering typeset(std::string_view text, float size, Index most_width) {
  constexpr float cap_height = 0.73F;
  constexpr Index overhang = 2;
  const Face face(size);
  const std::u32string letters = shorten(boost::locale::conv::utf_to_utf<char32_t>(printable(text)), face,
                                         static_cast<float>(most_width - overhang));
  Lettering line{std::lround(face.width(letters)) + overhang, std::lround(1.4F * size)};
  line.coverage.resize(line.width * line.height);
  face.draw(letters, std::lround((static_cast<float>(line.height) + cap_height * size) / 2), line);
  return line;
}

}  // namespace corr::heatmap
