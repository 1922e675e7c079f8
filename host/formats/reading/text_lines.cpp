#include "formats/reading/text_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <corr/error.hpp>

#include "formats/table/decoding.hpp"

namespace corr {

TextLines::TextLines(const std::string& path) : stream_(table::decode(table::open_file(path))) {}

std::optional<std::string_view> TextLines::next() {
  const auto is_line_end = [](char c) { return c == '\n' || c == '\r'; };
  for (std::size_t wanted = 256;;) {
    const std::string_view ahead = stream_->peek(wanted);
    if (ahead.empty()) return std::nullopt;
    const std::size_t length = std::find_if(ahead.begin(), ahead.end(), is_line_end) - ahead.begin();
    if (length > most_line_bytes) {
      refuse(number_ + 1, fmt::format("it is longer than the limit of {}; check that this is the right file",
                                      format_bytes(most_line_bytes)));
    }
    // A line end may be two bytes, and both must be in sight.
    if (length + 2 > wanted) {
      wanted *= 2;
      continue;
    }
    stream_->skip(std::min(ahead.size(), length + (ahead.substr(length, 2) == "\r\n" ? 2 : 1)));
    ++number_;
    const std::string_view line = ahead.substr(0, length);
    const std::size_t first = line.find_first_not_of(" \t");
    if (first != std::string_view::npos) return line.substr(first, line.find_last_not_of(" \t") + 1 - first);
  }
}

void TextLines::refuse(Index line, std::string_view cause) const {
  throw InputError(fmt::format("{}: line {}: {}", stream_->name(), line, cause));
}

void split_words(std::string_view text, std::string_view separators, std::vector<std::string_view>& words) {
  const auto separates = [&](char c) { return std::find(separators.begin(), separators.end(), c) != separators.end(); };
  words.clear();
  for (const char* end = text.begin();;) {
    const char* begin = std::find_if_not(end, text.end(), separates);
    if (begin == text.end()) return;
    end = std::find_if(begin, text.end(), separates);
    words.emplace_back(begin, end);
  }
}

std::optional<Index> whole_number(std::string_view text) {
  Index value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::string quoted_excerpt(std::string_view text) {
  std::size_t longest = 60;
  // Not within a character, whose later bytes in UTF-8 start with the bits 10.
  while (longest > 0 && longest < text.size() && (text[longest] & 0xc0) == 0x80) --longest;
  return fmt::format("'{}{}'", printable(text.substr(0, longest)), text.size() > longest ? "..." : "");
}

}  // namespace corr
