#include "formats/table/line_reader.hpp"

#include "formats/table/budget.hpp"
#include "formats/table/fields.hpp"
#include "formats/table/limits.hpp"

namespace corr::table {

std::string_view LineReader::current() {
  const std::size_t most = std::min<std::size_t>(most_look_ahead(options_), most_line_bytes + 1);
  for (std::size_t size = 256;; size = std::min(2 * size, most)) {
    const std::string_view line = first_line(stream_.peek(size));
    if (line.size() < size) return line;
    if (size > most_line_bytes) refuse(file(), number_, long_line_complaint());
    if (size == most) refuse_wide_table(stream_, number_, options_);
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
  const std::size_t most = most_look_ahead(options_);
  for (std::size_t size = wanted_bytes;; size = std::min(size + size / 2, most)) {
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
    const bool flood_of_empty_lines =
        number - number_ > Index{ample_bytes} || (size == most && whole > size / 2 && lines == 0);
    if (lines >= (size < std::min(ample_bytes, most) ? wanted_lines : fewest_lines) || flood_of_empty_lines) {
      return std::string(text.substr(0, whole));
    }
    if (size == most) refuse_wide_table(stream_, number_, options_);
  }
}

void LineReader::require_memory(Index bytes) {
  if (options_.host_memory > 0 && bytes > options_.host_memory) refuse_wide_table(stream_, number_, options_);
}

}  // namespace corr::table
