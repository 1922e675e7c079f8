#pragma once

#include <corr/data.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace corr {

/// What the user has settled about a text table. Whatever is unset is worked out from the file, or asked for.
struct TableOptions {
  /// --by
  std::optional<VariablesIn> by{};
  /// --header
  std::optional<bool> header{};
  /// --row-labels as typed: "yes", "no", or a column's name or number.
  std::optional<std::string> row_labels{};
  /// --delimiter as typed: one character, or "tab", "\t" or "space".
  std::optional<std::string> delimiter{};
  /// --decimal as typed: "." or ",".
  std::optional<std::string> decimal{};
  /// --skip-lines
  std::optional<Index> skip_lines{};
  /// --drop, --keep and --na, already split at their commas.
  std::vector<std::string> drop{};
  std::vector<std::string> keep{};
  std::vector<std::string> na{};
  /// Whether a --drop or --keep name may match no column, for when the flags serve two tables. The caller then
  /// checks Table::unmatched().
  bool allow_unmatched = false;

  /// The most bytes for the values, the names and the reader's buffers; 0 is no limit.
  Index host_memory = 0;
  /// At least 1.
  int threads = 1;
  /// Asked between blocks, on the calling thread. True ends the read with Interrupted.
  std::function<bool()> interrupted{};

  /// Whether a table with one row or one column of values is one variable, if `by` is unset.
  bool vector_allowed = false;
  /// See Opening::order_matters.
  bool order_matters = false;
};

}  // namespace corr
