#include "formats/table/direction.hpp"

#include <fmt/core.h>

#include "formats/table/clues.hpp"

namespace corr::table {
namespace {

/// Whether the header is just 0, 1, 2, ... or, with `prefix` "V", R's V1, V2, V3, ...
bool header_only_counts(const Layout& layout, std::string_view prefix, Index first) {
  const Index start = layout.roles[0] == Role::value ? 0 : 1;
  for (Index column = start; column < layout.least_width; ++column) {
    if (layout.names[column] != fmt::format("{}{}", prefix, first + column - start)) return false;
  }
  return true;
}

/// Named columns above rows that are dated, numbered or nameless are more often the variables than not.
void refuse_if_columns_might_be_variables(const Layout& layout, Records rows, const TableOptions& options) {
  const std::vector<Cell> cells = column_of(rows, layout.label_column());
  const bool dated = layout.has_dates;
  const bool blank = std::all_of(cells.begin(), cells.end(), [](const Cell& cell) { return cell.blank(); });
  const bool nameless = !layout.has_labels || (!cells.empty() && blank);
  const bool numbered = !options.row_labels && Sequence(cells).counts_up && !header_only_counts(layout, "V", 1);
  if (!dated && (header_only_counts(layout, "", 0) || !(nameless || numbered))) return;
  const std::string_view rows_have = dated ? "dates for names" : nameless ? "no names" : "only numbers in order";
  refuse(layout.file, layout.model_line,
         fmt::format("the columns have names and the rows have {}, so either could be the variables; give {} to "
                     "correlate the columns, or {}",
                     rows_have, mention("by", "columns"), mention("by", "rows")));
}

}  // namespace

VariablesIn find_direction(const Layout& layout, Records rows, const TableOptions& options) {
  if (options.by) return *options.by;
  if (options.vector_allowed && rows.size() == 1) return VariablesIn::rows;
  if (options.vector_allowed && layout.count(Role::value) == 1) return VariablesIn::columns;
  if (layout.convention) return layout.convention->by;
  if (layout.has_header()) refuse_if_columns_might_be_variables(layout, rows, options);
  return VariablesIn::rows;
}

}  // namespace corr::table
