#include "formats/table/read_table.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "formats/table/body.hpp"
#include "formats/table/decoding.hpp"
#include "formats/table/dialect.hpp"
#include "source/suspect_values.hpp"

namespace corr {
namespace {

using namespace table;
using namespace std::string_view_literals;

std::string describe_format(const Layout& layout) {
  if (layout.convention) return layout.convention->name;
  return fmt::format("{} with {} header{}{} row names", dialect_name(layout.delimiter),
                     layout.has_header() ? "a" : "no", layout.notation.decimal == ',' ? ", decimal commas and" : " and",
                     layout.has_labels ? "" : " no");
}

/// Whether the last row is a spreadsheet's totals, by its name and by its values.
bool ends_with_totals(const Body& body, Index columns) {
  constexpr std::array names{"total"sv, "totals"sv, "total:"sv, "sum"sv, "grand total"sv};
  if (body.names.size() < 3 || !is_one_of(body.names.back(), names)) return false;
  std::vector<double> row(columns);
  std::vector<double> sums(columns);
  std::vector<double> sizes(columns);
  for (Index i = 0; i < body.rows; ++i) {
    body.values.read({i, i + 1}, {0, columns}, false, row.data(), columns);
    for (Index j = 0; j < columns && i + 1 < body.rows; ++j) {
      if (std::isnan(row[j])) continue;
      sums[j] += row[j];
      sizes[j] += std::abs(row[j]);
    }
  }
  // A sheet adds the exact values and saves rounded ones.
  constexpr double rounding = 0.01;
  for (Index j = 0; j < columns; ++j) {
    if (std::abs(row[j] - sums[j]) > rounding * sizes[j]) return false;
  }
  return true;
}

/// The names of the columns of values, moved up in place because a wide table has no room for a second list.
std::vector<std::string> take_value_names(Layout& layout, Index filled) {
  std::vector<std::string> names = std::move(layout.names);
  Index kept = 0;
  for (Index column = 0; column < std::min(filled, std::ssize(names)); ++column) {
    if (layout.roles[column] == Role::value) names[kept++].swap(names[column]);
  }
  names.resize(kept);
  return names;
}

/// Adds what was left out among and below the rows to the layout's own reports.
void report_body(Layout& layout, const Body& body) {
  const auto report = [&](Index count, std::string_view noun, std::string_view rest = {}) {
    if (count > 0) layout.skipped.push_back(counted(count, noun).append(rest));
  };
  report(layout.width() - body.filled, "empty column", " at the end");
  report(body.empty_rows, "empty row");
  report(body.comments, "comment");
  report(body.summary_rows, "row", " of unassigned reads");
  const Ending& ending = body.ending;
  if (ending.unread_line == 0) return;
  const std::string next_table = fmt::format("; give {} to read the next table",
                                             mention("skip_lines", std::to_string(ending.next_header_line - 1)));
  layout.warnings.push_back(fmt::format("{}: the table ends above line {}, and the rest of the file is not read{}",
                                        layout.file, ending.unread_line,
                                        ending.next_header_line > 0 ? next_table : ""));
}

}  // namespace

Table::Table(Parts parts) : parts_(std::move(parts)) {
  for (std::string& warning : find_suspect_values(*this, !parts_.info.column_major)) {
    parts_.info.warnings.push_back(std::move(warning));
  }
}

void Table::read(Range rows, Range columns, void* out, Index stride) const {
  const bool transposed = parts_.info.column_major;
  if (transposed) std::swap(rows, columns);
  parts_.values.read(rows, columns, transposed, static_cast<double*>(out), stride);
}

std::unique_ptr<Table> read_table(const std::string& path, const TableOptions& options) {
  return read_table(open_file(path), options);
}

std::unique_ptr<Table> read_table(std::unique_ptr<ByteStream> bytes, const TableOptions& options) {
  const std::unique_ptr<ByteStream> text = decode(std::move(bytes));
  Layout layout = read_layout(*text, options);
  Body body = read_body(*text, layout, options);

  SourceInfo info{.name = layout.file, .rows = body.rows, .type = Precision::f64};
  info.columns = std::count(layout.roles.begin(), layout.roles.begin() + body.filled, Role::value);
  if (info.columns == 0) {
    refuse(layout.file, layout.first_line,
           fmt::format("no column holds values; check {}, {} and {}", mention("row_labels"), mention("drop"),
                       mention("keep")));
  }
  report_body(layout, body);
  if (ends_with_totals(body, info.columns)) {
    layout.skipped.push_back(fmt::format("the row of sums {}", excerpt(body.names.back())));
    body.names.pop_back();
    --info.rows;
  }
  info.variable_names = std::move(body.names);
  info.stored_as = describe_format(layout) + " as float64";
  info.observation_names = take_value_names(layout, body.filled);
  info.skipped = std::move(layout.skipped);
  info.warnings = std::move(layout.warnings);
  info.held_bytes = body.bytes;
  if (layout.by == VariablesIn::columns) {
    std::swap(info.rows, info.columns);
    std::swap(info.variable_names, info.observation_names);
    info.column_major = true;
  }
  return std::make_unique<Table>(Table::Parts{std::move(info), std::move(body.values), std::move(layout.unmatched)});
}

}  // namespace corr
