#include "formats/table/line_reader.hpp"

#include "formats/table/fields.hpp"
#include "formats/table/limits.hpp"

namespace corr::table {

std::string_view LineReader::current() {
  for (std::size_t size = 256;; size = std::min<std::size_t>(2 * size, most_line_bytes + 1)) {
    const std::string_view line = first_line(stream_.peek(size));
    if (line.size() < size) return line;
    if (size > most_line_bytes) refuse(file(), number_, long_line_complaint());
  }
}

void LineReader::advance() {
  stream_.skip(current().size());
  stream_.skip(stream_.peek(2) == "\r\n" ? 2 : stream_.peek(1).size());
  ++number_;
}

void LineReader::advance_to(Index number) {
  while (number_ < number && !at_end()) advance();
}

std::string LineReader::look_ahead() {
  constexpr Index wanted_lines = 16;
  constexpr Index fewest_lines = 2;
  constexpr std::size_t wanted_bytes = 128 * kib;
  constexpr std::size_t ample_bytes = 8 * mib;
  std::size_t whole = 0;
  Index lines = 0;
  Index number = number_;
  for (std::size_t size = wanted_bytes;; size += size / 2) {
    const std::string_view text = stream_.peek(size);
    while (whole < text.size()) {
      const std::size_t length = first_line(text.substr(whole)).size();
      if (length > most_line_bytes) refuse(file(), number, long_line_complaint());
      if (whole + length + 1 >= text.size()) break;
      whole += length + (text.substr(whole + length, 2) == "\r\n" ? 2 : 1);
      lines += length > 0 ? 1 : 0;
      ++number;
    }
    if (text.size() < size) return std::string(text) + '\n';
    // The second clause ends the search in a flood of empty lines.
    if (lines >= (size < ample_bytes ? wanted_lines : fewest_lines) || number - number_ > Index{ample_bytes}) {
      return std::string(text.substr(0, whole));
    }
  }
}

}  // namespace corr::table
