#include "formats/table/layout.hpp"

#include <fmt/core.h>

#include "formats/table/annotations.hpp"
#include "formats/table/budget.hpp"
#include "formats/table/clues.hpp"
#include "formats/table/columns.hpp"
#include "formats/table/dialect.hpp"
#include "formats/table/direction.hpp"
#include "formats/table/doubts.hpp"
#include "formats/table/ending.hpp"
#include "formats/table/header.hpp"
#include "formats/table/levels.hpp"
#include "formats/table/limits.hpp"
#include "formats/table/other_formats.hpp"
#include "formats/table/preamble.hpp"

namespace corr::table {
namespace {

[[noreturn]] void refuse_empty(const Layout& layout, Index line) {
  refuse(layout.file, line,
         fmt::format("there are no rows of values; check the file, and {} and {} if given", mention("header"),
                     mention("skip_lines")));
}

/// The lines that name the columns, from the top, and the rows below them.
struct Header {
  std::vector<Record> levels;
  Records rows;
  /// Whether it has no field above the row names.
  bool is_short = false;
};

/// The comments right above the rows, if they name the columns.
std::vector<Record> commented_header(const Layout& layout, Records rows, const Preamble& preamble,
                                     const TableOptions& options) {
  std::vector<Record> comments =
      sample_records(preamble.last_comments, preamble.last_comments_line, layout.delimiter, layout.missing);
  if (comments.empty() || comments.back().next_line != rows[0].line) return {};
  const Record& last = comments.back();
  const bool known = is_known_header(last) && last.width == rows[0].width && !is_known_header(rows[0]);
  const bool names =
      options.header || preamble.marks_each_name || last.count(Cell::Kind::word) > last.count(Cell::Kind::number);
  if (!known && !(names && is_commented_header(last, rows))) return {};
  if (comments.size() > 1 && !is_upper_level(comments[0], last)) comments.erase(comments.begin());
  return comments;
}

/// `titles` are the records above `records`.
Header find_header(const Layout& layout, Records titles, Records records, const Preamble& preamble,
                   const TableOptions& options) {
  const Record& first = records[0];
  const Records rows = records.subspan(1);
  if (layout.convention) {
    if (options.header != false) return {{first}, rows};
    throw UsageError(fmt::format("{}: a {} has a header; leave out {}", layout.file, layout.convention->name,
                                 mention("header", "no")));
  }
  if (options.header == false) return {{}, records};
  if (std::vector<Record> comments = commented_header(layout, records, preamble, options); !comments.empty()) {
    return {std::move(comments), records};
  }
  const std::size_t lower = count_lower_levels(first, rows);
  const Records values = without_footer(rows.subspan(lower));
  if (!options.header && !is_known_header(first) && !is_header(layout.file, first, values)) return {{}, records};
  const bool told_of_labels = options.row_labels == "yes" || options.row_labels == "1";
  Header header{{records.begin(), rows.begin() + lower},
                values,
                told_of_labels ? lacks_corner(first, values) : is_one_short(first, values)};
  if (!header.is_short && !titles.empty() && is_upper_level(titles.back(), first)) {
    header.levels.insert(header.levels.begin(), titles.back());
  }
  return header;
}

Index bytes_of_names(const Layout& layout, const Record& header) {
  Index bytes = 0;
  for_each_name(layout.file, header, header.width, layout.delimiter,
                [&](Index, const std::string& name) { bytes += name_bytes(std::ssize(name)); });
  return bytes;
}

void take_names(Layout& layout, const Header& header) {
  const Record& top = header.levels[0];
  layout.short_header = header.is_short;
  layout.roles.resize(top.width + (header.is_short ? 1 : 0));
  layout.names.reserve(layout.width());
  const bool reaches_into_rows = header.levels.back().line > layout.first_line;
  layout.first_line = std::max(layout.first_line, header.levels.back().next_line);
  if (header.levels.size() > 1) return join_levels(layout, header.levels, reaches_into_rows);
  if (header.is_short) layout.names.emplace_back();
  for_each_name(layout.file, top, top.filled, layout.delimiter,
                [&](Index, std::string name) { layout.names.push_back(std::move(name)); });
}

/// Refuses a table that is too wide before its names or a line of its values are given any memory.
void check_width(const Layout& layout, const Header& header, const Record& first, Index text_bytes, LineReader& lines) {
  if (first.width > most_columns) {
    refuse(
        layout.file, first.line,
        fmt::format("it has more than the limit of {} fields; transpose the table, or save it as .npy", most_columns));
  }
  // A narrow table is parsed even past the budget, to learn the least that would do.
  if (first.width < 4 * kib) return;
  const Index names = header.levels.empty() ? 0 : bytes_of_names(layout, first);
  const Index length = std::ssize((header.rows.empty() ? first : header.rows[0]).text);
  lines.require_memory(names + std::max(2 * text_bytes, line_bytes(length, first.width)));
}

/// Fields that are empty at the end of every line so far may be no columns at all, so rows need not have them.
void settle_width(Layout& layout, Records rows) {
  if (!layout.has_header()) layout.roles.resize(rows[0].width);
  layout.least_width = std::ssize(layout.names);
  for (const Record& row : rows) {
    if (row.filled <= layout.width()) layout.least_width = std::max(layout.least_width, row.filled);
    layout.longest_line = std::max(layout.longest_line, std::ssize(row.text));
  }
  if (layout.has_header()) layout.names.resize(layout.width());
}

/// GCT 1.3 can have more annotation rows than a sample holds, so they are taken off the stream itself.
void skip_annotation_rows(Layout& layout, LineReader& lines) {
  const Index count = layout.convention->annotation_rows;
  lines.advance_to(layout.first_line);
  for (Index left = count; left > 0 && !lines.at_end(); lines.advance()) {
    left -= lines.current().find_first_not_of(" \t,;") != std::string_view::npos ? 1 : 0;
  }
  layout.first_line = lines.number();
  layout.skipped.push_back(counted(count, "annotation row"));
}

/// The real header below a title that is as wide as the table, or a row of failed values.
void refuse_second_header(const Layout& layout, Records rows) {
  const Record& row = rows[0];
  if (!layout.has_header() || row.count(Cell::Kind::number) > 0) return;
  std::vector<Index> words;
  for (Index column = 0; column < std::min(layout.width(), std::ssize(row.cells)); ++column) {
    if (layout.roles[column] == Role::value && is_plain_text(row[column])) words.push_back(column);
  }
  if (words.size() < 2) return;
  refuse(layout.file, row.line,
         fmt::format("{}: {} is not a number, nor is any on its line; give {} if this line names the "
                     "columns, or else remove it or list its words in {}",
                     layout.describe_column(words[0]), excerpt(row[words[0]].text),
                     mention("skip_lines", std::to_string(row.line - 1)), mention("na")));
}

void settle_notation(Layout& layout, Records rows) {
  std::vector<Index> columns;
  for (Index column = 0; column < std::min(layout.width(), std::ssize(rows[0].cells)); ++column) {
    if (layout.roles[column] == Role::value) columns.push_back(column);
  }
  layout.notation = find_notation(layout.file, rows, columns, layout.delimiter);
}

void choose_columns(Layout& layout, Records rows, const TableOptions& options) {
  settle_width(layout, rows);
  if (!layout.convention) layout.convention = convention_by_columns(layout, rows);
  assign_roles(layout, rows, options);
  layout.has_dates = layout.has_labels && are_dates(column_of(rows, layout.label_column()));
  layout.by = find_direction(layout, rows, options);
  refuse_second_header(layout, rows);
  review_columns(layout, rows, options);
  if (!options.decimal) settle_notation(layout, rows);
}

}  // namespace

std::string Layout::column_name(Index column) const {
  return has_header() ? names[column] : std::to_string(column + 1);
}

std::string Layout::describe_column(Index column) const {
  const bool named = column < std::ssize(names) && !names[column].empty();
  return fmt::format("column {}{}", column + 1, named ? fmt::format(" ({})", excerpt(names[column])) : "");
}

Layout read_layout(ByteStream& stream, const TableOptions& options) {
  const auto delimiter = options.delimiter ? std::optional(parse_delimiter(*options.delimiter)) : std::nullopt;
  if (options.skip_lines.value_or(0) < 0) throw UsageError(mention("skip_lines") + " takes a count from 0");
  Layout layout;
  layout.file = stream.name();
  layout.missing = MissingValues(options.na);
  if (options.decimal) layout.notation = {parse_decimal(*options.decimal), true};

  refuse_other_formats(stream);
  LineReader lines(stream, options);
  while (lines.number() <= options.skip_lines.value_or(0) && !lines.at_end()) lines.advance();
  const Preamble preamble = read_preamble(lines);
  const std::string text = lines.look_ahead();
  const std::optional<char> declared = delimiter ? delimiter : preamble.delimiter;
  layout.delimiter = declared ? *declared : find_delimiter(text, layout.missing);

  const std::vector<Record> sample = sample_records(text, lines.number(), layout.delimiter, layout.missing);
  if (sample.empty()) refuse_empty(layout, lines.number());
  Records records = preamble.convention ? sample : first_table(sample);
  const Records titles =
      records.first(preamble.convention || options.skip_lines ? 0 : count_titles(records, layout.delimiter));
  records = records.subspan(titles.size());
  layout.convention = preamble.convention ? preamble.convention : convention_by_header(records);
  layout.first_line = records[0].line;
  const Header header = find_header(layout, titles, records, preamble, options);
  const Record& first = header.levels.empty() ? records[0] : header.levels[0];
  check_width(layout, header, first, std::ssize(text), lines);
  layout.model_line = first.line;
  if (!header.levels.empty()) take_names(layout, header);
  if (layout.model_line > 1) layout.skipped.push_back(counted(layout.model_line - 1, "line") + " above the table");

  Records rows = header.rows;
  std::string later_text;
  std::vector<Record> later_sample;
  if (layout.convention && layout.convention->annotation_rows > 0) {
    skip_annotation_rows(layout, lines);
    later_text = lines.look_ahead();
    rows = later_sample = sample_records(later_text, lines.number(), layout.delimiter, layout.missing);
  }
  if (rows.empty()) refuse_empty(layout, layout.first_line);
  choose_columns(layout, without_footer(rows), options);
  lines.advance_to(layout.first_line);
  return layout;
}

}  // namespace corr::table
