#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/table/conventions.hpp"
#include "formats/table/table_options.hpp"

namespace corr::table {

/// `words` is skipped too, but only as long as it holds no number.
enum class Role : std::uint8_t { value, label, skipped, words };

/// All that is decided about a table from its first lines.
struct Layout {
  std::string file;
  std::optional<Convention> convention;
  char delimiter = ',';
  Notation notation;
  MissingValues missing;
  VariablesIn by = VariablesIn::rows;

  /// The header's fields, one for each role; empty without a header.
  std::vector<std::string> names;
  /// Whether the header had no field above the row names.
  bool short_header = false;
  /// One for each field of a row.
  std::vector<Role> roles;
  bool has_labels = false;
  /// Whether the rows' names are dates.
  bool has_dates = false;
  /// The fields that each row must have. Those after them are unnamed, and so far only ever empty.
  Index least_width = 0;
  /// The line that set the width, and the first line of values.
  Index model_line = 0;
  Index first_line = 0;
  /// A guide for buffers.
  Index longest_line = 0;

  std::vector<std::string> skipped;
  std::vector<std::string> warnings;
  std::vector<std::string> unmatched;
  /// If several columns are in doubt, what to say after "... is not a number".
  std::string advice_on_words;

  [[nodiscard]] bool has_header() const { return !names.empty(); }
  [[nodiscard]] Index width() const { return std::ssize(roles); }
  [[nodiscard]] Index count(Role role) const { return std::count(roles.begin(), roles.end(), role); }
  /// The first that names the rows; the width if none does.
  [[nodiscard]] Index label_column() const {
    return std::find(roles.begin(), roles.end(), Role::label) - roles.begin();
  }
  /// What the options call a column: its name or, without a header, its number from 1.
  [[nodiscard]] std::string column_name(Index column) const;
  /// "column 3 ('b')"
  [[nodiscard]] std::string describe_column(Index column) const;
};

/// Leaves the stream at the first row of values.
Layout read_layout(ByteStream& stream, const TableOptions& options);

}  // namespace corr::table
