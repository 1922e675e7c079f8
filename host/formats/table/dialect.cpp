#include "formats/table/dialect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace corr::table {
namespace {

using namespace std::string_view_literals;

struct Fit {
  /// Whether the usual record has several fields.
  bool splits = false;
  /// The text that turns out to be values.
  std::size_t value_bytes = 0;
  /// Whether most records show the delimiter with no comma or semicolon before it, so that it is not mere padding.
  bool stands_alone = false;
};

Fit try_delimiter(std::string_view text, char delimiter, const MissingValues& missing) {
  const std::vector<Record> records = sample_records(text, 1, delimiter, missing, Widths::capped);
  const Index width = usual_width(records);
  Fit fit{.splits = width > 1};
  std::size_t alone = 0;
  for (const Record& record : records) {
    const std::string_view first = record[0].text;
    alone += record.filled > 1 && !first.ends_with(',') && !first.ends_with(';') ? 1 : 0;
    if (record.width != width || !fit.splits) continue;
    for (const Cell& cell : record.cells) fit.value_bytes += cell.is_word() ? 0 : cell.text.size() + 1;
  }
  fit.stands_alone = 2 * alone > records.size();
  return fit;
}

/// What the numbers show about one of the two decimal marks.
struct Evidence {
  /// Numbers that can only be read with it.
  Index proofs = 0;
  /// Whether one of them has thousands separators too.
  bool thousands = false;

  void add(std::string_view text, char decimal) {
    ++proofs;
    thousands = thousands || !parse_amount(text, {decimal, false});
  }
};

/// Whether a column holds both 15 and 2.500. No program that wrote the zero would leave out the other's decimals, so
/// the point may separate thousands.
bool mixes_counts_and_points(Records rows, Index column) {
  bool count = false;
  bool padded = false;
  for (const Cell& cell : column_of(rows, column)) {
    const bool has_point = cell.text.find('.') != std::string_view::npos;
    count = count || (cell.is_number() && !has_point && cell.value != 0);
    padded = padded || (cell.is_number() && has_point && cell.text.ends_with('0'));
  }
  return count && padded;
}

}  // namespace

char parse_delimiter(std::string_view typed) {
  if (is_one_of(typed, std::array{"tab"sv, "\\t"sv})) return '\t';
  if (is_one_of(typed, std::array{"space"sv, "whitespace"sv})) return whitespace;
  if (typed.size() == 1 && (typed[0] == '\t' || " ,;|:~^&@!$%*/=_"sv.find(typed[0]) != std::string_view::npos)) {
    return typed[0];
  }
  throw UsageError(fmt::format("{} takes tab, space or one punctuation mark such as ';', not {}", mention("delimiter"),
                               excerpt(typed)));
}

char parse_decimal(std::string_view typed) {
  if (typed == "." || typed == ",") return typed[0];
  throw UsageError(fmt::format("{} takes '.' or ',', not {}", mention("decimal"), excerpt(typed)));
}

char find_delimiter(std::string_view text, const MissingValues& missing) {
  // Tabs are hardly ever part of a field, whereas annotations hold whole lists of numbers with commas or semicolons.
  const Fit tabs = try_delimiter(text, '\t', missing);
  if (tabs.stands_alone && tabs.value_bytes > 0) return '\t';
  char best = ',';
  Fit best_fit;
  for (const char delimiter : {'\t', ';', ',', '|', whitespace}) {
    const Fit fit = try_delimiter(text, delimiter, missing);
    // Names hold spaces and numbers, so spaces win only against nothing, or against commas that are decimal marks.
    if (delimiter == whitespace && best != ',' && best_fit.value_bytes > 0) break;
    if (delimiter == whitespace && best_fit.value_bytes > 0 && !fit.stands_alone) break;
    if (fit.splits && (!best_fit.splits || fit.value_bytes > best_fit.value_bytes)) {
      best = delimiter;
      best_fit = fit;
    }
  }
  return best;
}

std::string dialect_name(char delimiter) {
  if (delimiter == ',') return "CSV";
  if (delimiter == '\t') return "TSV";
  return delimiter == whitespace ? "whitespace-separated text" : fmt::format("'{}'-separated text", delimiter);
}

Notation find_notation(std::string_view file, Records rows, std::span<const Index> columns, char delimiter) {
  Evidence point;
  Evidence comma;
  const Record* doubtful_row = nullptr;
  Index doubtful_column = 0;
  for (const Record& row : rows) {
    for (const Index column : columns) {
      if (column >= std::ssize(row.cells)) break;
      if (!row[column].is_number() && !row[column].has_unit) continue;
      const std::string_view text = row[column].text;
      const std::optional<double> with_point = parse_amount(text, {'.', true});
      const std::optional<double> with_comma = parse_amount(text, {',', true});
      if (!with_comma) point.add(text, '.');
      if (!with_point) comma.add(text, ',');
      if (with_point && with_comma && *with_point != *with_comma && doubtful_row == nullptr) {
        doubtful_row = &row;
        doubtful_column = column;
      }
    }
  }
  if (comma.proofs > point.proofs) return {',', comma.thousands};
  if (point.proofs > 0) return {'.', point.thousands};
  // Semicolons come from countries that write a decimal comma, so there 1.200 is as doubtful as 1,200.
  if (doubtful_row == nullptr) return delimiter == ';' ? Notation{.decimal = ',', .assumed = true} : Notation();
  const auto mixed = [&](Index column) { return mixes_counts_and_points(rows, column); };
  // Beside a dollar or a pound sign, a comma before three digits is no decimal mark.
  const std::string_view doubtful = (*doubtful_row)[doubtful_column].text;
  if (delimiter != ';' && (matches("*$*,*", doubtful) || matches("*£*,*", doubtful))) return {'.', true};
  if (delimiter == ',' || (delimiter != ';' && std::none_of(columns.begin(), columns.end(), mixed))) return {};
  refuse(file, doubtful_row->line, fmt::format("column {}: {}", doubtful_column + 1, notation_complaint(doubtful)));
}

std::string notation_complaint(std::string_view text) {
  const std::optional<double> with_point = parse_amount(text, {'.', true});
  const std::optional<double> with_comma = parse_amount(text, {',', true});
  if (with_point && with_comma) {
    return fmt::format("{} is {} with {} and {} with {} so give one of them", excerpt(text), *with_point,
                       mention("decimal", "."), *with_comma, mention("decimal", ","));
  }
  return fmt::format("{} is written unlike the numbers before it; correct it, or give {}", excerpt(text),
                     mention("decimal", with_point ? "." : ","));
}

}  // namespace corr::table
