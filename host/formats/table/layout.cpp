#include "formats/table/layout.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>

#include "formats/table/clues.hpp"
#include "formats/table/columns.hpp"
#include "formats/table/dialect.hpp"
#include "formats/table/header.hpp"
#include "formats/table/limits.hpp"
#include "formats/table/preamble.hpp"

namespace corr::table {
namespace {

void refuse_binary(ByteStream& stream) {
  const std::string_view start = stream.peek(512);
  const auto is_control = [](char c) { return c >= 0 && c < ' ' && c != '\t' && !is_line_end(c); };
  const auto controls = std::count_if(start.begin(), start.end(), is_control);
  if (controls < 4 || 16 * controls < std::ssize(start)) return;
  throw InputError(
      fmt::format("{}: it starts with {}, which is not text; save the table as CSV in UTF-8, or give --format",
                  stream.name(), excerpt(start.substr(0, 8))));
}

[[noreturn]] void refuse_empty(const Layout& layout, Index line) {
  refuse(layout.file, line, "there are no rows of values; check the file, and --header and --skip-lines if given");
}

/// Takes the header from the first record, or else from the comment above it. Returns the records below.
Records take_header(Layout& layout, Records records, const Preamble& preamble, const TableOptions& options) {
  if (layout.convention && options.header == false) {
    throw UsageError(fmt::format("{}: a {} has a header; leave out --header no", layout.file, layout.convention->name));
  }
  const std::vector<Record> comment =
      sample_records(preamble.last_comment, preamble.last_comment_line, layout.delimiter, layout.missing);
  const bool commented = !layout.convention && options.header != false && !comment.empty() &&
                         preamble.last_comment_line + 1 == records[0].line &&
                         is_commented_header(comment[0], records) &&
                         (options.header || comment[0].count(Cell::Kind::word) > comment[0].count(Cell::Kind::number));
  const Record& first = commented ? comment[0] : records[0];
  const Records rows = commented ? records : records.subspan(1);
  if (first.width > most_columns) {
    refuse(
        layout.file, first.line,
        fmt::format("it has more than the limit of {} fields; transpose the table, or save it as .npy", most_columns));
  }
  layout.model_line = first.line;
  if (!commented && !layout.convention && !(options.header ? *options.header : is_header(layout.file, first, rows))) {
    return records;
  }
  layout.names = read_names(layout.file, first, layout.delimiter);
  const bool told_of_labels = options.row_labels == "yes" || options.row_labels == "1";
  layout.short_header =
      !layout.convention && !commented && (told_of_labels ? lacks_corner(first, rows) : is_one_short(first, rows));
  if (layout.short_header) layout.names.emplace(layout.names.begin());
  layout.roles.resize(first.width + (layout.short_header ? 1 : 0));
  layout.first_line = commented ? rows[0].line : first.next_line;
  return rows;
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
  layout.skipped.push_back(count_of(count, "annotation row"));
}

/// The real header below a title that is as wide as the table, or a line of units.
void refuse_second_header(const Layout& layout, Records rows) {
  const Record& row = rows[0];
  if (!layout.has_header() || row.count(Cell::Kind::number) > 0) return;
  std::vector<Index> words;
  for (Index column = 0; column < std::min(layout.width(), std::ssize(row.cells)); ++column) {
    if (layout.roles[column] == Role::value && is_plain_text(row[column])) words.push_back(column);
  }
  if (words.size() < 2) return;
  refuse(layout.file, row.line,
         fmt::format("{}: {} is not a number, nor is any on its line; give --skip-lines {} if this line names the "
                     "columns, or else remove it or list its words in --na",
                     layout.describe_column(words[0]), excerpt(row[words[0]].text), row.line - 1));
}

void settle_notation(Layout& layout, Records rows) {
  std::vector<Index> columns;
  for (Index column = 0; column < std::min(layout.width(), std::ssize(rows[0].cells)); ++column) {
    if (layout.roles[column] == Role::value) columns.push_back(column);
  }
  layout.notation = find_notation(layout.file, rows, columns, layout.delimiter);
}

}  // namespace

std::string Layout::describe_column(Index column) const {
  const bool named = column < std::ssize(names) && !names[column].empty();
  return fmt::format("column {}{}", column + 1, named ? fmt::format(" ({})", excerpt(names[column])) : "");
}

Layout read_layout(ByteStream& stream, const TableOptions& options) {
  const auto delimiter = options.delimiter ? std::optional(parse_delimiter(*options.delimiter)) : std::nullopt;
  if (options.skip_lines.value_or(0) < 0) throw UsageError("--skip-lines takes a count from 0");
  Layout layout;
  layout.file = stream.name();
  layout.missing = MissingValues(options.na);
  if (options.decimal) layout.notation = {parse_decimal(*options.decimal), true};

  refuse_binary(stream);
  LineReader lines(stream);
  while (lines.number() <= options.skip_lines.value_or(0) && !lines.at_end()) lines.advance();
  const Preamble preamble = read_preamble(lines);
  const std::string text = lines.look_ahead();
  const std::optional<char> declared = delimiter ? delimiter : preamble.delimiter;
  layout.delimiter = declared ? *declared : find_delimiter(text, layout.missing);

  const std::vector<Record> sample = sample_records(text, lines.number(), layout.delimiter, layout.missing);
  if (sample.empty()) refuse_empty(layout, lines.number());
  Records records = sample;
  if (!preamble.convention && !options.skip_lines) records = records.subspan(count_titles(records, layout.delimiter));
  layout.convention = preamble.convention ? preamble.convention : convention_by_header(records);
  layout.first_line = records[0].line;
  Records rows = take_header(layout, records, preamble, options);
  if (layout.model_line > 1) layout.skipped.push_back(count_of(layout.model_line - 1, "line") + " above the table");

  std::string later_text;
  std::vector<Record> later_sample;
  if (layout.convention && layout.convention->annotation_rows > 0) {
    skip_annotation_rows(layout, lines);
    later_text = lines.look_ahead();
    rows = later_sample = sample_records(later_text, lines.number(), layout.delimiter, layout.missing);
  }
  if (rows.empty()) refuse_empty(layout, layout.first_line);
  settle_width(layout, rows);
  assign_roles(layout, rows, options);
  refuse_second_header(layout, rows);
  if (!options.decimal) settle_notation(layout, rows);
  lines.advance_to(layout.first_line);
  return layout;
}

}  // namespace corr::table
