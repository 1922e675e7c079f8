#include "formats/table/ending.hpp"

#include "formats/table/clues.hpp"

namespace corr::table {
namespace {

using Kind = OddLine::Kind;
using Lines = std::span<const OddLine>;

bool is_prose(const Cell& cell) {
  constexpr Index sentence_spaces = 3;
  return cell.is_word() && !is_date(cell.text) &&
         (is_worded_as_note(cell.text) || std::count(cell.text.begin(), cell.text.end(), ' ') >= sentence_spaces);
}

bool repeats_header(const Layout& layout, const Record& record) {
  const Index shift = layout.short_header ? 1 : 0;
  if (!layout.has_header() || record.filled + shift != layout.least_width) return false;
  for (Index column = 1 - shift; column < std::min(record.filled, std::ssize(record.cells)); ++column) {
    if (record[column].name() != layout.names[column + shift]) return false;
  }
  return record.filled > 1;
}

/// Whether the record has words, or nothing at all, where the row above it has numbers.
bool is_text_below(const Record& record, const Record& row) {
  if (record.text.starts_with('#')) return false;
  Index words = 0;
  Index numbers = 0;
  for (Index column = 0; column < std::ssize(row.cells); ++column) {
    if (!row[column].is_number()) continue;
    words += column >= record.width || (record[column].is_word() && !record[column].has_unit) ? 1 : 0;
    numbers += record[column].is_number() ? 1 : 0;
  }
  const bool starts_as_row = (record[0].is_number() && record.width > 1) || is_date(record[0].text);
  return words > numbers && !starts_as_row &&
         (record.width != row.width || record.line > row.next_line || is_prose(record[0]) ||
          (numbers == 0 && words > 1 && are_distinct(record.cells)));
}

/// The odd lines that come right before `stop`, with no row of values among them.
Lines lines_before(Lines lines, Lines::iterator stop, Index rows) {
  auto first = stop;
  for (; first != lines.begin() && first[-1].rows_before + (first[-1].is_row ? 1 : 0) == rows; --first) {
    rows = first[-1].rows_before;
  }
  return {first, stop};
}

template <class Predicate>
Index count_lines(Lines lines, Predicate holds) {
  return std::count_if(lines.begin(), lines.end(), holds);
}

bool is_gap(const OddLine& line) { return line.kind == Kind::gap; }

/// For the valueless lines that end `rows` rows. Gaps there are no observations. A lone name is a row, unless it is
/// worded as a note or stands below a gap, in which case the footer starts with it.
Ending end_within(Lines tail, Index rows, bool gaps_tell) {
  Ending ending{.rows = tail.empty() ? rows : tail[0].rows_before};
  bool below_gap = false;
  for (const OddLine& line : tail) {
    if (is_gap(line)) {
      below_gap = gaps_tell;
    } else if (ending.rows > 0 && (below_gap || line.kind == Kind::note)) {
      ending.unread_line = line.line;
      break;
    } else {
      ending.rows = line.rows_before + 1;
    }
  }
  return ending;
}

}  // namespace

std::optional<OddLine::Kind> classify_text(const Layout& layout, std::string_view line) {
  const std::vector<Record> records = sample_records(line, 1, layout.delimiter, layout.missing);
  if (records.empty()) return std::nullopt;
  const Record& record = records[0];
  if (repeats_header(layout, record)) return Kind::header;
  // NOAA's footers start with the code for missing. A row cut short after its first field has a name or a year there.
  if (record.width == 1 && layout.has_labels && record[0].value < 0) return Kind::text;
  if (record[0].is_number() || record[0].has_unit || is_date(record[0].text)) return std::nullopt;
  const bool ragged = record.width < layout.least_width || record.filled > layout.width();
  if (ragged && is_prose(record[0])) return Kind::text;
  std::vector<Cell> in_value_columns;
  for (Index column = 0; column < std::ssize(record.cells); ++column) {
    const bool is_value = column >= layout.width() || layout.roles[column] == Role::value;
    if (is_value && record[column].kind != Cell::Kind::missing) in_value_columns.push_back(record[column]);
  }
  const auto is_word = [](const Cell& cell) { return cell.is_word() && !cell.has_unit; };
  const Index words = std::count_if(in_value_columns.begin(), in_value_columns.end(), is_word);
  // A row that was cut short after a name and a gap or two has no words, but a lone word is a line of text.
  if (2 * words <= std::ssize(in_value_columns) && record.width > 1) return std::nullopt;
  if (ragged || is_prose(record[0])) return Kind::text;
  return are_distinct(in_value_columns) ? std::optional(Kind::words) : std::nullopt;
}

Ending find_ending(const Layout& layout, Lines lines, Index rows, const std::string& problem) {
  const auto stop = std::find_if(lines.begin(), lines.end(), [](const OddLine& line) { return line.breaks_table(); });
  const Lines rest{stop, lines.end()};
  const Index rows_above = rest.empty() ? rows : stop->rows_before;
  const bool values_follow = rows - rows_above > count_lines(rest, [](const OddLine& line) { return line.is_row; });
  if (!rest.empty() && stop->kind == Kind::end_marker) {
    const bool more = values_follow || std::ssize(rest) - count_lines(rest, is_gap) > 1;
    return {.rows = rows_above, .has_marker = true, .unread_line = more ? stop->line + 1 : 0};
  }

  // In a file with an empty line after every row, a gap sets nothing apart.
  const Index gaps = count_lines({lines.begin(), stop}, is_gap);
  const bool gaps_tell = gaps < std::max<Index>(rows_above, 3);
  const Lines tail = lines_before(lines, stop, rows_above);
  Ending ending = end_within(tail, rows_above, gaps_tell);
  if (rest.empty()) return ending;

  const auto header = std::find_if(rest.begin(), rest.end(), [](const OddLine& line) {
    return line.kind == Kind::words || line.kind == Kind::header;
  });
  const bool titled_header = header == rest.begin() + 1 && stop->kind == Kind::text && header != rest.end() &&
                             header->rows_before == rows_above;
  const bool second_table = stop->kind == Kind::header || titled_header;
  if (header != rest.end() && values_follow) ending.next_header_line = header->line;
  const bool footer = stop->kind == Kind::text && !values_follow;
  const bool set_apart = gaps_tell && count_lines(tail, is_gap) > 0;
  if (ending.rows == 0 || !(set_apart || ending.unread_line > 0 || second_table || footer)) {
    refuse(layout.file, stop->line, problem);
  }
  if (ending.unread_line == 0) ending.unread_line = stop->line;
  return ending;
}

Records first_table(Records records) {
  // Lines of notes above a table hold numbers too, so a table is a header and some rows of its width.
  constexpr Index fewest_rows = 2;
  Index rows = -1;
  std::size_t end = 1;
  for (; end < records.size(); ++end) {
    const Record& record = records[end];
    const Record& above = records[end - 1];
    if (rows >= fewest_rows && is_text_below(record, above)) break;
    const Index numbers = record.count(Cell::Kind::number);
    const bool below_header = above.count(Cell::Kind::number) == 0 && above.filled > 1 && numbers > 1 &&
                              (record.width == above.width || record.width == above.width + 1);
    rows = rows >= 0 && record.width == above.width ? rows + (numbers > 0 ? 1 : 0) : below_header ? 1 : -1;
  }
  // A few rows above a far longer table are the settings that an instrument wrote.
  constexpr std::size_t far_longer = 10;
  return end < records.size() && records.size() < far_longer * end ? records.first(end) : records;
}

Records without_footer(Records rows) {
  if (rows.empty()) return rows;
  std::size_t end = 1;
  for (std::size_t last_row = 0; end < rows.size() && !is_text_below(rows[end], rows[last_row]); ++end) {
    if (rows[end].count(Cell::Kind::number) > 0) last_row = end;
  }
  // A spreadsheet pads its notes to the table's width. Below names they do no harm, but below numbers they would.
  while (end > 1 && rows[end - 1].filled == 1 && rows[end - 1][0].is_word() && rows[0].filled > 1 &&
         rows[0][0].is_number()) {
    --end;
  }
  return rows.first(end);
}

}  // namespace corr::table
