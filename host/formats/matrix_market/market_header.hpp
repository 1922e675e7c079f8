#pragma once

#include "formats/reading/text_lines.hpp"

namespace corr {

/// What a Matrix Market file says before its values.
struct MarketHeader {
  /// Whether each line has a row and a column. If not, the values follow column by column.
  bool coordinate = true;
  /// Whether the lines have no values, and each entry is 1.
  bool pattern = false;
  /// The factor that gives an entry's mirror image: 1 if symmetric, -1 if skew-symmetric, and 0 if there is none.
  int mirror = 0;
  Index rows = 0;
  Index columns = 0;
  /// How many lines of values follow.
  Index lines = 0;
};

/// Throws InputError, also if the file cannot be long enough for its values.
MarketHeader read_market_header(TextLines& lines, const std::string& path);

}  // namespace corr
