#include "formats/table/preamble.hpp"

#include <algorithm>

#include "formats/table/clues.hpp"
#include "formats/table/header.hpp"

namespace corr::table {
namespace {

/// Whether several values, and nothing else, follow the first field.
bool has_values_only(std::string_view line) {
  constexpr std::string_view separators = ",;\t ";
  const MissingValues missing;
  Index values = 0;
  for (std::size_t end = line.find_first_of(separators); end != std::string_view::npos;) {
    const std::size_t start = end + 1;
    end = line.find_first_of(separators, start);
    const std::string_view field = line.substr(start, end - start);
    if (!missing.has_text(field) && !parse_any_number(field)) return false;
    values += field.empty() ? 0 : 1;
  }
  return values >= 2;
}

/// A row can start with '#' too, as in #N/A or the name #1; a comment's mark is followed by a space or by prose.
bool is_comment(std::string_view line) {
  if (!line.starts_with('#')) return false;
  if (line.starts_with("# ")) return true;
  if (MissingValues().has_text(line.substr(0, line.find_first_of(",;\t ")))) return false;
  if (has_values_only(line)) return false;
  line = line.substr(0, line.find_last_not_of(",;\t ") + 1);
  const std::size_t separator = line.find_last_of(",;\t");
  return separator == std::string_view::npos || !parse_any_number(trimmed(line.substr(separator + 1)));
}

/// "#11 #12", as AFNI names its columns.
bool marks_each_name(std::string_view comment) {
  Index names = 0;
  for (std::size_t start = 0; start != std::string_view::npos; ++names) {
    const std::size_t end = comment.find_first_of(" \t", start);
    if (comment[start] != '#' || comment.substr(start, end - start).size() < 2) return false;
    start = comment.find_first_not_of(" \t", end);
  }
  return names > 1;
}

void remember_comment(Preamble& preamble, std::string_view comment, Index line) {
  std::string& text = preamble.last_comments;
  const bool adjacent =
      preamble.last_comments_line + std::count(text.begin(), text.end(), '\n') == line && !text.empty();
  text.erase(0, adjacent ? text.rfind('\n', text.size() - 2) + 1 : text.size());
  preamble.last_comments_line = adjacent ? line - 1 : line;
  preamble.marks_each_name = marks_each_name(comment);
  std::remove_copy_if(comment.begin() + 1, comment.end(), std::back_inserter(text),
                      [&](char c) { return c == '#' && preamble.marks_each_name; });
  text += '\n';
}

std::optional<char> declared_delimiter(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() < 5 || !same_word(line.substr(0, 4), "sep=")) return std::nullopt;
  return std::string_view(",;|\t :").find(line[4]) != std::string_view::npos ? std::optional(line[4]) : std::nullopt;
}

bool gap_below(Records records, std::size_t i) {
  return i + 1 < records.size() && records[i + 1].line > records[i].next_line;
}

/// Whether it reaches across the table, as its header and rows do.
bool spans(const Record& record, Index width) { return record.width >= width - 1 && record.filled <= width; }

/// Whether cells of this kind fill most of its places for values.
bool is_full_of(const Record& record, Cell::Kind kind, Index places) {
  const Index first = std::min<Index>(places, 2) - 1;
  const Index found = record.count(kind) - (first == 1 && record[0].kind == kind ? 1 : 0);
  return 2 * found > places - first;
}

/// Years, or ids after an empty corner, above numbers that are neither.
bool is_numeric_header(const Record& record, Records rows) {
  const Sequence line(record.filled_cells(1));
  return line.count >= 3 &&
         (line.years ? !Values(rows, 1).mostly_years : line.ids && record[0].blank() && rows[0][0].is_word());
}

/// The first record that plainly names the columns, unless a row of numbers comes before it.
std::optional<std::size_t> find_plain_header(Records records, Index width) {
  Index places = 1;
  for (const Record& record : records) {
    if (record.width == width) places = std::max(places, std::min(record.filled, std::ssize(record.cells)));
  }
  const auto names_columns = [&](std::size_t i) {
    const Index own_places = records[i].width < width ? std::max<Index>(places - 1, 1) : places;
    return spans(records[i], width) && is_full_of(records[i], Cell::Kind::word, own_places);
  };
  for (std::size_t i = 0; i + 1 < records.size(); ++i) {
    // A title can have as many words or commas as the table has columns.
    const bool title = names_columns(i + 1) && records[i + 1].count(Cell::Kind::number) == 0 &&
                       (gap_below(records, i) || records[i].filled < records[i + 1].filled);
    const bool stands_apart =
        records[i].filled < places && gap_below(records, i) && !is_one_short(records[i], records.subspan(i + 1));
    if (names_columns(i) && !title && !stands_apart) return i;
    if (records[i].width != width || !is_full_of(records[i], Cell::Kind::number, places)) continue;
    return is_numeric_header(records[i], records.subspan(i + 1)) ? std::optional(i) : std::nullopt;
  }
  return std::nullopt;
}

/// For a table whose header, if it has one, looks like data.
bool is_title(Records records, std::size_t i, Index width, char delimiter) {
  const Record& record = records[i];
  // NOAA's monthly indices start with their first and last year.
  if (record.width == 2 && width > 3 && Sequence(record.cells).years) return true;
  if (!record[0].is_word()) return false;
  if (delimiter == whitespace && record.width != width && record.count(Cell::Kind::word) > 1) {
    return gap_below(records, i) || record.width < width - 1;
  }
  if (record.width < width) return record.width == 1 ? width > 2 || gap_below(records, i) : gap_below(records, i);
  return record.filled == 1 && width > 1 && gap_below(records, i);
}

}  // namespace

Preamble read_preamble(LineReader& lines) {
  Preamble preamble;
  for (; !lines.at_end(); lines.advance()) {
    if (lines.current().find_first_not_of(" \t") == std::string_view::npos) continue;
    preamble.convention = convention_by_signature(lines);
    if (preamble.convention) break;
    const std::string_view line = lines.current();
    if (is_comment(line)) {
      remember_comment(preamble, line, lines.number());
    } else if (const std::optional<char> delimiter = declared_delimiter(line)) {
      preamble.delimiter = delimiter;
    } else {
      break;
    }
  }
  return preamble;
}

std::size_t count_titles(Records records, char delimiter) {
  const Index width = usual_width(records);
  if (const std::optional<std::size_t> header = find_plain_header(records, width)) return *header;
  std::size_t count = 0;
  while (count + 1 < records.size() && is_title(records, count, width, delimiter)) ++count;
  return count;
}

}  // namespace corr::table
