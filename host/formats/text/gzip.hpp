#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/bytes.hpp"

// One gzip member made of pieces that are deflated independently. Not every reader goes on to a second member.
namespace corr::gzip {

/// Digits hardly repeat, so they pack smaller and faster without a search for repeats.
enum class Content { digits, phrases };

inline constexpr std::string_view header{"\x1f\x8b\x08\0\0\0\0\0\0\x03", 10};

/// What zlib allocates during deflate_piece().
inline constexpr Index working_bytes = 112 * kib;

struct Checksum {
  std::uint32_t crc = 0;
  Index bytes = 0;

  static Checksum of(std::string_view text);
  void append(const Checksum& next);
};

Index most_deflated_bytes(Index text_bytes);

/// Writes blocks that end on a byte and can be followed by others. `out` has room for most_deflated_bytes().
std::string_view deflate_piece(std::string_view text, Content content, char* out);

/// A piece of under 64 KiB that is not compressed, so that its length depends only on that of the text.
std::string stored_piece(std::string_view text);

/// What follows the last piece.
std::string trailer(const Checksum& whole);

}  // namespace corr::gzip
