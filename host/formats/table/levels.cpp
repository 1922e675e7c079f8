#include "formats/table/levels.hpp"

#include <fmt/core.h>

#include <set>

#include "formats/table/clues.hpp"
#include "formats/table/header.hpp"

namespace corr::table {
namespace {

constexpr std::size_t most_lower_levels = 5;

/// Whether a name stands above several columns, written again each time or left blank as a merged cell is.
bool groups_columns(const Record& level) {
  const std::span<const Cell> cells = level.filled_cells(1);
  return !are_distinct(cells) || std::any_of(cells.begin(), cells.end(), [](const Cell& cell) { return cell.blank(); });
}

/// pandas ends a header of several levels with a row that only names the index.
bool only_names_the_index(const Record& level) { return level.filled == 1; }

/// Whether `row` numbers the replicates within the groups of `top`, or lists units of which some are numbers. Its name
/// must show that it is none of the rows below.
bool is_level_with_numbers(const Record& top, const Record& row, Records below) {
  const std::span<const Cell> cells = row.filled_cells(1);
  const std::vector<Cell> names = column_of(below, 0);
  const bool replicates = std::all_of(cells.begin(), cells.end(), is_whole_number) && groups_columns(top);
  if (!are_dates(names))
    return replicates && top[0].blank() && row[0].blank() && are_names(names) && !are_distinct(cells);
  return !has_digit(row[0].text) && (replicates || 2 * count_kind(cells, Cell::Kind::word) >= std::ssize(cells));
}

/// Whether `row` has words where the rows of values below it have numbers, and is not just a row of failed values.
bool continues_header(const Record& top, const Record& row, Records below) {
  if (row.count(Cell::Kind::number) > 0) return is_level_with_numbers(top, row, below);
  const Record& data = below[0];
  std::multiset<std::string_view> words;
  for (Index column = 0; column < std::ssize(row.cells); ++column) {
    if (row[column].is_word() && data[column].is_number()) words.insert(row[column].text);
  }
  if (words.empty()) return false;
  if (groups_columns(top)) return true;
  // A title can happen to have as many fields as the real header below it.
  if (is_label_name(row[0].text) && !is_label_name(top[0].text) && !top[0].blank()) {
    return !are_distinct(row.filled_cells(1));
  }
  const bool one_word = words.count(*words.begin()) == words.size();
  return !one_word || (data[0].is_word() && (row[0].blank() || is_date(data[0].text))) ||
         is_listed(row[0].text, "unit|units|composite element ref");
}

}  // namespace

bool is_upper_level(const Record& above, const Record& header) {
  return above.next_line == header.line && above.width == header.width && above.filled > 1 &&
         header.count(Cell::Kind::number) == 0 && count_kind(above.filled_cells(1), Cell::Kind::word) > 1 &&
         !are_distinct(header.filled_cells(1));
}

std::size_t count_lower_levels(const Record& top, Records rows) {
  const auto has_numbers = [](const Record& row) { return row.count(Cell::Kind::number) > 0; };
  std::size_t count = 0;
  for (std::size_t i = 0; i < std::min(rows.size(), most_lower_levels); ++i) {
    const Record& row = rows[i];
    const Records data{std::find_if(rows.begin() + i + 1, rows.end(), has_numbers), rows.end()};
    if (data.empty() || row.width != top.width || top.width < 2) break;
    if (!row[0].blank() && !(row[0].is_word() && stands_out(row[0].text, column_of(data, 0)))) break;
    if (only_names_the_index(row)) {
      // Levels of numbers look like rows, so only a name that plainly is the index's makes them part of the header.
      const bool is_index = is_label_name(row[0].text) || (i > 0 && (count == i || is_date(data[0][0].text)));
      return is_index ? i + 1 : count;
    }
    if (count == i && continues_header(top, row, data)) ++count;
  }
  return count;
}

void join_levels(Layout& layout, Records levels, bool could_be_values) {
  const bool names_index = only_names_the_index(levels.back());
  const Records named = levels.first(levels.size() - (names_index ? 1 : 0));
  Index width = 0;
  for (const Record& level : named) width = std::max(width, level.filled);
  layout.names.assign(width, {});
  for (const Record& level : named) {
    std::string group;
    for_each_name(layout.file, level, width, layout.delimiter, [&](Index column, std::string name) {
      if (!name.empty() || column <= 1 || &level == &named.back()) group = std::move(name);
      // A row of units has a dash for a column without one.
      if (group == "-") return;
      std::string& joined = layout.names[column];
      joined.append(joined.empty() || group.empty() ? "" : " ").append(group);
    });
  }
  if (names_index) layout.names[0] = levels.back()[0].name();
  const bool has_numbers = levels.back().count(Cell::Kind::number) > 0;
  if (!could_be_values || names_index || (groups_columns(levels[0]) && !has_numbers)) return;
  layout.warnings.push_back(fmt::format(
      "{}: lines {} to {} are read as one header, with names such as {}; give {} if the last alone names the columns{}",
      layout.file, levels[0].line, levels.back().line, excerpt(layout.names.back()),
      mention("skip_lines", std::to_string(levels.back().line - 1)),
      has_numbers ? "" : fmt::format(", or list its words in {} if it is a row of values", mention("na"))));
}

}  // namespace corr::table
