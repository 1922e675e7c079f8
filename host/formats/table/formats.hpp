#pragma once

#include <optional>
#include <string>

#include "formats/table/line_reader.hpp"
#include "formats/table/sample.hpp"

namespace corr::table {

/// What a field's own format says about its table. Each has a header, and its variables in rows.
struct Convention {
  std::string name;
  Index label_column = 0;
  /// The columns before the values, the names included.
  Index leading_columns = 1;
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
};

/// For a format that its first line announces: reads on to the header.
std::optional<Convention> convention_by_signature(LineReader& lines);

/// For a format that shows in its header, the first of the records.
std::optional<Convention> convention_by_header(Records records);

}  // namespace corr::table
