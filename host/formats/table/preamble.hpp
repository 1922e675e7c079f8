#pragma once

#include <optional>
#include <string>

#include "formats/table/formats.hpp"

namespace corr::table {

/// What the lines above a table tell.
struct Preamble {
  std::optional<Convention> convention;
  /// From Excel's line "sep=;".
  std::optional<char> delimiter;
  /// Without its '#', and with a line end. NumPy writes its header so.
  std::string last_comment;
  Index last_comment_line = 0;
};

/// Reads past empty lines, comments and a format's own opening lines.
Preamble read_preamble(LineReader& lines);

/// How many of the records are a title or notes rather than the table. In doubt a record stays, to be refused later.
std::size_t count_titles(Records records, char delimiter);

}  // namespace corr::table
