#pragma once

#include <optional>
#include <string>

#include "formats/table/conventions.hpp"

namespace corr::table {

/// What the lines above a table tell.
struct Preamble {
  std::optional<Convention> convention;
  /// From Excel's line "sep=;".
  std::optional<char> delimiter;
  /// The last comment and the one right above it, without their '#' and with line ends. NumPy and AFNI write a header
  /// so, and NOAA's buoys add a line of units.
  std::string last_comments;
  Index last_comments_line = 0;
  /// Whether each field of the last comment had a '#' of its own, which only a header has.
  bool marks_each_name = false;
};

/// Reads past empty lines, comments and a format's own opening lines.
Preamble read_preamble(LineReader& lines);

/// How many of the records are a title or notes rather than the table. In doubt a record stays, to be refused later.
std::size_t count_titles(Records records, char delimiter);

}  // namespace corr::table
