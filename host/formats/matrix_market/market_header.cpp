#include "formats/matrix_market/market_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/error.hpp>
#include <limits>

#include "core/text.hpp"
#include "files/paths.hpp"
#include "formats/reading/allowance.hpp"

namespace corr {
namespace {

/// Each row and column costs memory even if it is empty, so more of them than this must be backed by entries.
constexpr Index free_axis_length = 20'000'000;

MarketHeader parse_banner(const TextLines& lines, std::string_view line) {
  const std::string banner = lower_case(line);
  std::vector<std::string_view> words;
  split_words(banner, " \t", words);
  const auto is_one_of = [&](std::size_t index, std::initializer_list<std::string_view> allowed) {
    return index < words.size() && std::find(allowed.begin(), allowed.end(), words[index]) != allowed.end();
  };
  if (is_one_of(3, {"complex"})) lines.refuse("its values are complex; save their real parts or their magnitudes");
  const bool coordinate = is_one_of(2, {"coordinate"});
  const bool pattern = is_one_of(3, {"pattern"});
  if (words.size() != 5 || !is_one_of(0, {"%%matrixmarket", "%matrixmarket"}) || !is_one_of(1, {"matrix"}) ||
      !(coordinate || (is_one_of(2, {"array"}) && !pattern)) ||
      !(pattern || is_one_of(3, {"real", "double", "integer", "unsigned-integer"})) ||
      !is_one_of(4, {"general", "symmetric", "skew-symmetric", "hermitian"})) {
    lines.refuse(fmt::format("{} is no Matrix Market banner; it should read like '{}'", quoted_excerpt(line),
                             "%%MatrixMarket matrix coordinate real general"));
  }
  return {coordinate, pattern, words[4] == "general" ? 0 : words[4] == "skew-symmetric" ? -1 : 1};
}

void parse_sizes(const TextLines& lines, std::string_view line, MarketHeader& header) {
  std::vector<std::string_view> words;
  split_words(line, " \t", words);
  const auto size = [&](std::size_t index) {
    return index < words.size() ? whole_number(words[index]).value_or(-1) : -1;
  };
  header.rows = size(0);
  header.columns = size(1);
  header.lines = header.coordinate ? size(2) : 0;
  if (words.size() != (header.coordinate ? 3 : 2) || header.rows < 1 || header.columns < 1 || header.lines < 0) {
    lines.refuse(fmt::format("{} is not the number of {}; save the matrix again", quoted_excerpt(line),
                             header.coordinate ? "rows, columns and entries" : "rows and columns"));
  }
  const Index most = std::clamp<Index>(header.lines, free_axis_length, std::numeric_limits<std::int32_t>::max());
  if (std::max(header.rows, header.columns) > most) {
    lines.refuse(fmt::format("the matrix is {} x {}, but the limit for this file is {} of each; check its sizes",
                             header.rows, header.columns, most));
  }
  if (header.mirror != 0 && header.rows != header.columns) {
    lines.refuse(fmt::format("a symmetric matrix cannot be {} x {}; check its sizes", header.rows, header.columns));
  }
  if (header.coordinate) return;
  header.lines = header.mirror == 0 ? header.rows * header.columns : header.rows * (header.rows + header.mirror) / 2;
}

}  // namespace

MarketHeader read_market_header(TextLines& lines, const std::string& path) {
  std::optional<std::string_view> line = lines.next();
  if (!line) throw InputError(fmt::format("{}: the file is empty; copy or save it again", path));
  MarketHeader header = parse_banner(lines, *line);
  do {
    line = lines.next();
    if (!line) lines.refuse("the file ends before the matrix's sizes; copy or save it again");
  } while (line->starts_with('%'));
  parse_sizes(lines, *line, header);

  // A pipe has no size.
  const auto size = static_cast<double>(file_bytes(path));
  if (size > 0 && 2 * static_cast<double>(header.lines) > size * most_deflate_ratio) {
    lines.refuse(fmt::format("it announces {} values, which a file of {} cannot hold; copy or save it again",
                             header.lines, format_bytes(size)));
  }
  return header;
}

}  // namespace corr
