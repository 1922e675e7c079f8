#pragma once

#include <optional>
#include <string>
#include <vector>

#include "columns.hpp"

namespace corr::python {

struct ArrowField {
  std::string name;
  /// What it holds, for messages: "numbers", "dates", "text".
  std::string holds;
  /// Set if it holds numbers.
  std::optional<Column> column{};
};

/// Reads an ArrowArrayStream of the Arrow C stream interface to its end, without copying any values. A stream of
/// record batches gives their fields, and a stream of plain arrays gives one.
std::vector<ArrowField> read_arrow_stream(void* stream);

}  // namespace corr::python
