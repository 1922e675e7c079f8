#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/table/line_reader.hpp"
#include "formats/table/sample.hpp"
#include "formats/table/table_options.hpp"

namespace corr::table {

/// What a field's own format says about its table.
struct Convention {
  std::string name;
  /// Several make one name of a position: chr1:100-200.
  std::vector<Index> label_columns{0};
  /// The columns before the values, the names included.
  Index leading_columns = 1;
  /// Other annotations: those at these places, and those whose names do not fit the pattern.
  std::vector<Index> annotation_columns{};
  std::string value_pattern{};
  /// The rows between the header and the values.
  Index annotation_rows = 0;
  /// Whether columns of words may follow the leading ones.
  bool more_annotations = false;
  /// The shape that the file declares.
  std::optional<Index> rows{};
  std::optional<Index> columns{};
  /// A first field that closes the table, and whether a file without it is cut short.
  std::string end_marker{};
  bool needs_end_marker = false;
  VariablesIn by = VariablesIn::rows;
};

/// For a format that its first line announces: reads on to the header.
std::optional<Convention> convention_by_signature(LineReader& lines);

/// For a format that shows in its header, the first of the records.
std::optional<Convention> convention_by_header(Records records);

}  // namespace corr::table
