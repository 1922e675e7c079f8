#include "formats/text/gzip.hpp"

#include <zlib.h>

#include <corr/error.hpp>

namespace corr::gzip {
namespace {

const Bytef* bytes_at(std::string_view text) { return reinterpret_cast<const Bytef*>(text.data()); }

}  // namespace

Checksum Checksum::of(std::string_view text) {
  return {static_cast<std::uint32_t>(crc32_z(0, bytes_at(text), text.size())), std::ssize(text)};
}

void Checksum::append(const Checksum& next) {
  crc = crc32_combine(crc, next.crc, next.bytes);
  bytes += next.bytes;
}

Index most_deflated_bytes(Index text_bytes) { return text_bytes + text_bytes / 4 + 64; }

std::string_view deflate_piece(std::string_view text, Content content, char* out) {
  constexpr int raw_8_kib_window = -13;
  constexpr int memory_level = 7;
  const int strategy = content == Content::digits ? Z_HUFFMAN_ONLY : Z_DEFAULT_STRATEGY;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, raw_8_kib_window, memory_level, strategy) != Z_OK) {
    throw OutOfMemory("no memory is left to compress the output; write it without .gz", working_bytes);
  }
  stream.next_in = bytes_at(text);
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(out);
  stream.avail_out = most_deflated_bytes(std::ssize(text));
  const bool complete = deflate(&stream, Z_SYNC_FLUSH) == Z_OK && stream.avail_out > 0;
  const std::string_view deflated{out, stream.total_out};
  deflateEnd(&stream);
  if (!complete) throw Error("zlib could not compress the output; write it without .gz");
  return deflated;
}

std::string stored_piece(std::string_view text) {
  const std::size_t size = text.size();
  // A block of type 0, with its length and that length's complement (RFC 1951, 3.2.4).
  std::string bytes(1, '\0');
  for (const std::size_t byte : {size, size >> 8, ~size, ~size >> 8}) bytes += static_cast<char>(byte);
  return bytes.append(text);
}

std::string trailer(const Checksum& whole) {
  std::string bytes{"\x03\0", 2};  // An empty last block.
  for (const std::uint32_t word : {whole.crc, static_cast<std::uint32_t>(whole.bytes)}) {
    for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

}  // namespace corr::gzip
