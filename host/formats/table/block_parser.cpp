#include "formats/table/block_parser.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <limits>

#include "formats/table/annotations.hpp"
#include "formats/table/clues.hpp"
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

void note_line(TextBlock& block, OddLine::Kind kind, bool is_row = false) {
  const OddLine line{kind, is_row, block.lines, block.rows};
  const auto is_skipped_gap = [&](const OddLine& each) {
    return each.kind == OddLine::Kind::gap && !each.is_row && each.rows_before == block.rows;
  };
  if (block.odd_lines.empty() || !is_skipped_gap(line) || !is_skipped_gap(block.odd_lines.back()))
    block.odd_lines.push_back(line);
}

/// Dates and most ids have a digit, and so need no closer look.
bool starts_numbered(FieldCursor record) { return has_digit(record.next_field().text); }

/// For a record that has been stored as a row: how it looks like part of a footer, if it does.
std::optional<OddLine::Kind> footer_sign(const Layout& layout, FieldCursor record) {
  const std::string_view name = record.next_field().text;
  const bool alone = only_blanks_left(record);
  // Among variables, a mean is only one more. Among observations, it changes every correlation.
  const bool names_observation = layout.by == VariablesIn::columns && layout.roles[0] == Role::label && !name.empty();
  if (names_observation && layout.has_dates && (!has_digit(name) || (alone && !is_date(name)))) {
    return OddLine::Kind::note;
  }
  if (alone && is_worded_as_note(name)) return OddLine::Kind::note;
  if (alone || (names_observation && is_statistic_name(name))) return OddLine::Kind::lone_name;
  return std::nullopt;
}

}  // namespace

BlockParser::BlockParser(const Layout& layout) : layout_(layout), columns_(layout.count(Role::value)) {}

TextBlock BlockParser::parse(std::string_view text) {
  // A footer is shorter than this, and the input may be endless.
  constexpr Index most_footer_lines = 1000;
  TextBlock block;
  lines_after_break_ = 0;
  FieldCursor cursor(text, layout_.delimiter);
  while (!block.is_last && cursor.start_record()) {
    block.lines = cursor.lines();
    parse_record(cursor, block);
    if (lines_after_break_ > 0 && ++lines_after_break_ > most_footer_lines) block.is_last = true;
  }
  if (block.problem.empty()) block.lines = cursor.lines();
  for (const double code : layout_.missing.numbers()) {
    std::replace(values_.begin(), values_.begin() + block.rows * columns_, code, missing);
  }
  return block;
}

double* BlockParser::next_row(const TextBlock& block) {
  if (std::ssize(values_) < (block.rows + 1) * columns_) values_.resize((block.rows + 1) * columns_);
  return values_.data() + block.rows * columns_;
}

void BlockParser::parse_record(FieldCursor& cursor, TextBlock& block) {
  const FieldCursor start = cursor;
  const bool starts_with_digit = is_digit(*cursor.position());
  if (!starts_with_digit && take_valueless(cursor, block)) return;
  cursor = start;
  double* const row = next_row(block);
  const Index rows_before = block.rows;
  if (std::string problem = parse_row(cursor, block, row); !problem.empty()) {
    cursor = start;
    return take_unparsed(cursor, block, std::move(problem));
  }
  if (block.rows == rows_before) return;
  const bool might_be_footer = !starts_with_digit && layout_.roles[0] != Role::value &&
                               (std::isnan(*row) || (layout_.by == VariablesIn::columns && !starts_numbered(start)));
  if (const auto kind = might_be_footer ? footer_sign(layout_, start) : std::nullopt) {
    block.odd_lines.push_back({*kind, true, block.lines, rows_before});
  } else if (lines_after_break_ > 0) {
    block.is_last = true;
  }
}

bool BlockParser::take_valueless(FieldCursor& cursor, TextBlock& block) {
  if (cursor.at_comment()) {
    cursor.skip_line();
    ++block.comments;
    return true;
  }
  const Field first = cursor.next_field();
  if (first.blank()) {
    // pandas writes "" for a missing value in a table of one column.
    const bool lone_missing = first.quoted && layout_.width() == 1;
    const bool has_separators = cursor.in_record();
    if (lone_missing || !only_blanks_left(cursor)) return false;
    // Without names, only its place says which observation a row is, so leaving one out would shift the rest.
    const bool is_observation = has_separators && !layout_.has_labels && layout_.by == VariablesIn::columns;
    note_line(block, OddLine::Kind::gap, is_observation);
    if (is_observation) std::fill_n(next_row(block), columns_, missing);
    (is_observation ? block.rows : block.empty_rows) += has_separators ? 1 : 0;
    return true;
  }
  if (layout_.convention && first.text == layout_.convention->end_marker) {
    note_line(block, OddLine::Kind::end_marker);
    lines_after_break_ = std::max<Index>(lines_after_break_, 1);
  } else if (layout_.roles[0] != Role::value && is_summary_name(first.text, block.summary_rows > 0)) {
    ++block.summary_rows;
  } else {
    return false;
  }
  cursor.skip_line();
  return true;
}

void BlockParser::take_unparsed(FieldCursor& cursor, TextBlock& block, std::string problem) {
  const std::string_view line = first_line({cursor.position(), cursor.end()});
  cursor.skip_line();
  // A name may start with '#' too, so without a space after the mark only a line that is no row can be a comment.
  if (line.starts_with('#') && line.find(layout_.delimiter) == std::string_view::npos) {
    ++block.comments;
    return;
  }
  const std::optional<OddLine::Kind> kind = classify_text(layout_, {line.data(), line.size() + 1});
  if (!kind && lines_after_break_ == 0) {
    block.problem = std::move(problem);
    block.is_last = true;
    return;
  }
  note_line(block, kind.value_or(OddLine::Kind::text));
  if (lines_after_break_ > 0) return;
  block.break_problem = std::move(problem);
  lines_after_break_ = 1;
}

std::string BlockParser::parse_row(FieldCursor& cursor, TextBlock& block, double* out) const {
  const FieldCursor start = cursor;
  const Index width = layout_.width();
  const Role* const roles = layout_.roles.data();
  // Where the decimal mark is also the delimiter, only a quoted number can hold it.
  const bool can_scan = layout_.notation.decimal != layout_.delimiter && !layout_.notation.assumed;
  double* const row_end = out + columns_;
  // A name has one part, or is a position of up to three: chr1:100-200.
  std::array<Field, 3> label;
  std::size_t label_parts = 0;
  bool is_summary = false;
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
    if (roles[column] == Role::label && label_parts < label.size()) label[label_parts++] = field;
    if (roles[column] == Role::words && parse_any_number(field.text)) {
      return fmt::format("{}: {} is a number below words; list the words in {} if they mean missing, or give {}",
                         layout_.describe_column(column), excerpt(field.text), mention("na"),
                         mention("drop", as_pattern(layout_.column_name(column))));
    }
    if (roles[column] != Role::value) {
      // After an index, the genes' names are in the second column.
      is_summary = is_summary || (column == 1 && is_summary_name(field.text, false));
      continue;
    }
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
  if (is_summary) {
    ++block.summary_rows;
    return {};
  }
  std::fill(out, row_end, missing);
  if (layout_.has_labels) {
    for (std::size_t part = 0; part < label_parts; ++part) {
      if (part > 0) block.names += part == 1 ? ':' : '-';
      label[part].append_to(block.names);
    }
    block.name_ends.push_back(block.names.size());
  }
  ++block.rows;
  return {};
}

std::optional<double> BlockParser::parse_value(const Field& field, const char* end) const {
  if (field.text.empty()) return missing;
  if (layout_.notation.assumed && field.text.find(',') != std::string_view::npos &&
      parse_amount(field.text, {'.', true})) {
    return std::nullopt;
  }
  double value = 0;
  if (scan_number(field.text.data(), end, layout_.notation.decimal, value) == field.text.end()) return value;
  if (layout_.missing.has_text(field.text)) return missing;
  // With both marks, as in 1,234.5, a number has one reading even if no earlier one had thousands.
  Notation notation = layout_.notation;
  notation.thousands = notation.thousands || field.text.find(notation.decimal) != std::string_view::npos;
  return parse_amount(field.text, notation);
}

std::string BlockParser::value_complaint(const Field& field, Index column) const {
  const std::string place = layout_.describe_column(column);
  if (parse_any_amount(field.text)) return fmt::format("{}: {}", place, notation_complaint(field.text));
  const std::string complaint = fmt::format("{}: {} is not a number", place, excerpt(field.text));
  if (!layout_.advice_on_words.empty()) return complaint + layout_.advice_on_words;
  return fmt::format("{}; correct it, or give {} if it means missing, or {}", complaint,
                     mention("na", as_pattern(field.text) == field.text ? field.text : ""),
                     mention("drop", as_pattern(layout_.column_name(column))));
}

std::string BlockParser::width_complaint(FieldCursor record) const {
  const std::string_view line = first_line({record.position(), record.end()});
  const Index width = measure(record).width;
  const bool too_few = width < layout_.least_width;
  return fmt::format("column {}: {} has {}, but line {} calls for {}; correct it, or check {}, {} and {}",
                     (too_few ? width : layout_.width()) + 1, excerpt(line), counted(width, "field"),
                     layout_.model_line, too_few ? layout_.least_width : layout_.width(), mention("delimiter"),
                     mention("header"), mention("skip_lines"));
}

}  // namespace corr::table
