#include "formats/table/block_parser.hpp"

#include <fmt/core.h>

#include <limits>

#include "formats/table/dialect.hpp"

namespace corr::table {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

struct Extent {
  Index width = 0;
  Index filled = 0;
};

/// Takes the rest of the record.
Extent measure(FieldCursor& cursor) {
  Extent extent;
  while (cursor.in_record()) {
    ++extent.width;
    if (!cursor.next_field().blank()) extent.filled = extent.width;
  }
  return extent;
}

bool only_blanks_left(FieldCursor& cursor) {
  while (cursor.in_record()) {
    if (!cursor.next_field().blank()) return false;
  }
  return true;
}

}  // namespace

BlockParser::BlockParser(const Layout& layout) : layout_(layout), columns_(layout.count(Role::value)) {}

Block BlockParser::parse(std::string_view text) {
  Block block;
  FieldCursor cursor(text, layout_.delimiter);
  while (block.problem.empty() && cursor.start_record()) {
    block.lines = cursor.lines();
    parse_record(cursor, block);
  }
  if (block.problem.empty()) block.lines = cursor.lines();
  for (const double code : layout_.missing.numbers()) {
    std::replace(values_.begin(), values_.begin() + block.rows * columns_, code, missing);
  }
  return block;
}

void BlockParser::parse_record(FieldCursor& cursor, Block& block) {
  const FieldCursor start = cursor;
  if (!is_digit(*cursor.position())) {
    const Field first = cursor.next_field();
    // pandas writes "" for a missing value in a table of one column.
    const bool lone_missing = first.quoted && layout_.width() == 1;
    const bool has_separators = cursor.in_record();
    if (first.blank() && !lone_missing && only_blanks_left(cursor)) {
      block.empty_rows += has_separators ? 1 : 0;
      return;
    }
    if (layout_.convention && !first.blank() && first.text == layout_.convention->end_marker) {
      block.rows_before_end = block.rows_before_end.value_or(block.rows);
      cursor.skip_line();
      return;
    }
    cursor = start;
  }
  if (std::ssize(values_) < (block.rows + 1) * columns_) values_.resize((block.rows + 1) * columns_);
  std::string problem = parse_row(cursor, block, values_.data() + block.rows * columns_);
  if (problem.empty()) return;
  // A name may start with '#' too, so only a line that is no row can be a comment.
  const std::string_view line = first_line({start.position(), start.end()});
  if (line.starts_with("# ") || (line.starts_with('#') && line.find(layout_.delimiter) == std::string_view::npos)) {
    cursor = start;
    cursor.skip_line();
    ++block.comments;
  } else {
    block.problem = std::move(problem);
  }
}

std::string BlockParser::parse_row(FieldCursor& cursor, Block& block, double* out) const {
  const FieldCursor start = cursor;
  const Index width = layout_.width();
  const Role* const roles = layout_.roles.data();
  // Where the decimal mark is also the delimiter, only a quoted number can hold it.
  const bool can_scan = layout_.notation.decimal != layout_.delimiter && !layout_.notation.assumed;
  double* const row_end = out + columns_;
  std::optional<Field> label;
  Index column = 0;
  for (; column < width && cursor.in_record(); ++column) {
    if (roles[column] == Role::value && can_scan) {
      const char* stop = scan_number(cursor.position(), cursor.end(), layout_.notation.decimal, *out);
      if (stop != nullptr && cursor.end_field_at(stop)) {
        ++out;
        if (column >= layout_.least_width) block.filled = std::max(block.filled, column + 1);
        continue;
      }
    }
    const Field field = cursor.next_field();
    if (field.flaw != Field::Flaw::none)
      return fmt::format("{}: {}", layout_.describe_column(column), field.complaint());
    if (roles[column] == Role::label) label = field;
    if (roles[column] == Role::words && parse_any_number(field.text)) {
      return fmt::format(
          "{}: {} is a number below words; list the words in --na if they mean missing, or --drop the column",
          layout_.describe_column(column), excerpt(field.text));
    }
    if (roles[column] != Role::value) continue;
    const std::optional<double> value = parse_value(field, cursor.end());
    if (!value) {
      // In a ragged line the columns are shifted, which is the better thing to say.
      const Extent rest = measure(cursor);
      const bool ragged = column + 1 + rest.width < layout_.least_width || column + 1 + rest.filled > width;
      return ragged ? width_complaint(start) : value_complaint(field, column);
    }
    *out++ = *value;
    if (column >= layout_.least_width && !field.blank()) block.filled = std::max(block.filled, column + 1);
  }
  if (column < layout_.least_width || !only_blanks_left(cursor)) return width_complaint(start);
  std::fill(out, row_end, missing);
  if (layout_.has_labels) {
    label.value_or(Field()).append_to(block.names);
    block.name_ends.push_back(block.names.size());
  }
  ++block.rows;
  return {};
}

std::optional<double> BlockParser::parse_value(const Field& field, const char* end) const {
  if (field.text.empty()) return missing;
  if (layout_.notation.assumed && field.text.find(',') != std::string_view::npos &&
      parse_number(field.text, {'.', true})) {
    return std::nullopt;
  }
  double value = 0;
  if (scan_number(field.text.data(), end, layout_.notation.decimal, value) == field.text.end()) return value;
  if (layout_.missing.has_text(field.text)) return missing;
  return parse_number(field.text, layout_.notation);
}

std::string BlockParser::value_complaint(const Field& field, Index column) const {
  const std::string place = layout_.describe_column(column);
  if (parse_any_number(field.text)) return fmt::format("{}: {}", place, notation_complaint(field.text));
  return fmt::format("{}: {} is not a number; correct it, list it in --na if it means missing, or --drop the column",
                     place, excerpt(field.text));
}

std::string BlockParser::width_complaint(FieldCursor record) const {
  const std::string_view line = first_line({record.position(), record.end()});
  const Index width = measure(record).width;
  const bool too_few = width < layout_.least_width;
  return fmt::format(
      "column {}: {} has {}, but line {} calls for {}; correct it, or check --delimiter, --header and --skip-lines",
      (too_few ? width : layout_.width()) + 1, excerpt(line), count_of(width, "field"), layout_.model_line,
      too_few ? layout_.least_width : layout_.width());
}

}  // namespace corr::table
