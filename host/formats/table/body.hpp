#pragma once

#include <string>
#include <vector>

#include "formats/table/ending.hpp"
#include "formats/table/layout.hpp"
#include "formats/table/stored_rows.hpp"

namespace corr::table {

/// The rows of a table, with one value for each Role::value.
struct Body {
  StoredRows values{};
  Index rows = 0;
  std::vector<std::string> names{};
  /// The fields up to the last one that is a column.
  Index filled = 0;
  Index empty_rows = 0;
  Index comments = 0;
  Index summary_rows = 0;
  Ending ending{};
  /// For the values and all names.
  Index bytes = 0;
};

/// Parses the rest of the stream on several threads, holding only a block of text for each. Of several problems it
/// reports the first in the file.
Body read_body(ByteStream& stream, const Layout& layout, const TableOptions& options);

}  // namespace corr::table
