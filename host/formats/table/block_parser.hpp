#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/table/ending.hpp"
#include "formats/table/layout.hpp"

namespace corr::table {

/// What a run of whole records holds besides its values.
struct TextBlock {
  Index rows = 0;
  Index lines = 0;
  Index empty_rows = 0;
  Index comments = 0;
  Index summary_rows = 0;
  /// The fields up to the last one that any row fills, if that is past Layout::least_width.
  Index filled = 0;
  /// The rows' names, end to end.
  std::string names;
  std::vector<std::uint32_t> name_ends;
  /// With lines and rows counted from the block's start.
  std::vector<OddLine> odd_lines;
  /// What is wrong with the first of them that breaks the table, should the table prove not to end there.
  std::string break_problem;
  /// If not empty, parsing stopped for this reason after `lines` lines.
  std::string problem;
  /// Whether nothing after it needs reading: it has a problem, or enough of what follows a break to judge that.
  bool is_last = false;
};

/// Parses blocks of text, one after another, into a buffer that it reuses.
class BlockParser {
 public:
  explicit BlockParser(const Layout& layout);

  /// The text must end with a line end.
  TextBlock parse(std::string_view text);
  /// The last block's values, row by row.
  [[nodiscard]] const double* values() const { return values_.data(); }

 private:
  void parse_record(FieldCursor& cursor, TextBlock& block);
  /// Takes a record that its first field shows to have no values, and returns whether it was one.
  bool take_valueless(FieldCursor& cursor, TextBlock& block);
  void take_unparsed(FieldCursor& cursor, TextBlock& block, std::string problem);
  double* next_row(const TextBlock& block);
  /// Returns the problem, or nothing.
  std::string parse_row(FieldCursor& cursor, TextBlock& block, double* out) const;
  [[nodiscard]] std::optional<double> parse_value(const Field& field, const char* end) const;
  [[nodiscard]] std::string value_complaint(const Field& field, Index column) const;
  [[nodiscard]] std::string width_complaint(FieldCursor record) const;

  const Layout& layout_;
  Index columns_;
  std::vector<double> values_;
  /// The lines of this block since one broke the table, or 0.
  Index lines_after_break_ = 0;
};

}  // namespace corr::table
