#pragma once

#include <gtest/gtest.h>
#include <zlib.h>

#include <array>
#include <string>
#include <vector>

namespace corr::testing {

/// Fails unless the bytes are exactly one gzip member with the right checksum.
inline std::string gunzip(std::string bytes) {
  z_stream stream{};
  EXPECT_EQ(inflateInit2(&stream, 16 + MAX_WBITS), Z_OK);
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  std::string text;
  int status = Z_OK;
  while (status == Z_OK) {
    std::array<char, 4096> piece{};
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    status = inflate(&stream, Z_NO_FLUSH);
    text.append(piece.data(), piece.size() - stream.avail_out);
  }
  EXPECT_EQ(status, Z_STREAM_END);
  EXPECT_EQ(stream.avail_in, 0U);
  inflateEnd(&stream);
  return text;
}

using Records = std::vector<std::vector<std::string>>;

/// Splits text by the rules of RFC 4180.
inline Records split_records(const std::string& text, char separator) {
  Records records;
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') {
      quoted = !quoted;
      if (quoted && i > 0 && text[i - 1] == '"') fields.back() += '"';
    } else if (!quoted && text[i] == separator) {
      fields.emplace_back();
    } else if (!quoted && text[i] == '\n') {
      records.push_back(fields);
      fields.assign(1, "");
    } else {
      fields.back() += text[i];
    }
  }
  EXPECT_TRUE(text.ends_with('\n'));
  return records;
}

}  // namespace corr::testing
