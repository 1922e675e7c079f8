#include "formats/table/header.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/table/clues.hpp"

namespace corr::table {
namespace {

/// So many rising or evenly spaced values are no accident.
constexpr Index long_run = 8;

enum class Verdict { data, doubtful, header };

bool has_quoted_numbers(std::span<const Cell> cells) {
  return count_kind(cells, Cell::Kind::number) > 0 &&
         std::all_of(cells.begin(), cells.end(), [](const Cell& cell) { return cell.quoted || !cell.is_number(); });
}

/// Times, doses, dates or ids after a word such as "strain", which could also be a row and its name.
bool might_be_axis(const Record& first, Records rows) {
  const std::span<const Cell> cells = first.filled_cells(1);
  const Sequence line(cells);
  if (!first[0].is_word() || line.count < 3) return false;
  if (std::all_of(cells.begin(), cells.end(), [](const Cell& cell) { return is_date(cell.text); })) return true;
  if (rows.size() < 2) return false;
  if (stands_out(first[0].text, column_of(rows, 0))) return line.rising || line.ids;
  const auto rises = [](const Record& row) { return Sequence(row.filled_cells(1)).rising; };
  const bool plain_word =
      first[0].text.size() > 2 && std::none_of(first[0].text.begin(), first[0].text.end(), is_digit);
  return plain_word && line.count > 3 && line.rising && !line.counts_up &&
         std::none_of(rows.begin(), rows.end(), rises);
}

/// A first line of numbers alone, after a corner cell if `first_column` is 1.
Verdict judge_numbers(const Record& first, Records rows, Index first_column) {
  if (rows.empty()) return Verdict::data;
  const Sequence line(first.filled_cells(first_column));
  const Sequence next(rows[0].filled_cells(first_column));
  const Values values(rows, first_column);
  const bool is_long = line.count >= long_run;
  if (line.years && !values.mostly_years && line.count >= 2) {
    return line.count >= 3 ? Verdict::header : Verdict::doubtful;
  }
  if (line.counts_up && line.least == 0 && line.count >= 3) {
    // What pandas writes for columns that were never named.
    return values.nearly_all_fractions || (is_long && !next.rising) ? Verdict::header : Verdict::doubtful;
  }
  const bool ids =
      line.ids && ((line.count >= 3 && values.nearly_all_fractions) || (is_long && line.rising && !next.rising));
  const bool axis = first_column == 1 && is_long && line.evenly_spaced && !next.evenly_spaced;
  return ids || axis || might_be_axis(first, rows) ? Verdict::doubtful : Verdict::data;
}

/// A first line of numbers that starts with an empty field: pandas' corner, or a missing value.
Verdict judge_empty_corner(const Record& first, Records rows) {
  const std::vector<Cell> below = column_of(rows, 0);
  const Sequence labels(below);
  if (are_names(below) || (labels.counts_up && (labels.least == 0 || labels.count >= 3))) return Verdict::header;
  const Verdict verdict = judge_numbers(first, rows, 1);
  const Sequence line(first.filled_cells(1));
  if (!labels.ids) {
    // An index and columns of fractions, such as times and wavelengths.
    const bool axes = (line.rising && line.count >= 3) || (labels.rising && labels.count >= 3) ||
                      (line.rising && labels.rising && line.count + labels.count >= 4);
    return axes ? std::max(verdict, Verdict::doubtful) : verdict;
  }
  const Values values(rows, 1);
  const bool unlike_values = values.any_fractions || labels.count >= long_run || labels.least > values.greatest_size;
  const bool ids_both_ways = line.ids && unlike_values;
  return verdict != Verdict::data || ids_both_ways ? Verdict::header : Verdict::doubtful;
}

Verdict judge_full_width(const Record& first, Records rows) {
  // Only the columns of numbers tell: above a column of words, a word is as likely to be data.
  Index names = 0;
  Index numbers = 0;
  for (Index column = 0; column < std::ssize(first.cells); ++column) {
    if (rows.empty() ? column == 0 && first.width > 1 : are_names(column_of(rows, column))) continue;
    names += first[column].is_word() ? 1 : 0;
    numbers += first[column].is_number() ? 1 : 0;
  }
  if (names > numbers) return Verdict::header;
  if (names + numbers == 0) return is_name(first[1]) || is_label_name(first[0].text) ? Verdict::header : Verdict::data;
  if (!rows.empty() && has_quoted_numbers(first.filled_cells(1)) && !Values(rows, 1).any_quoted) return Verdict::header;
  if (is_label_name(first[0].text)) {
    const Sequence line(first.filled_cells(1));
    return line.ids || line.rising || first.count(Cell::Kind::word) > 1 ? Verdict::header : Verdict::doubtful;
  }
  if (is_unnamed(first[0].text)) {
    const Verdict verdict = judge_empty_corner(first, rows);
    return names > 0 ? std::max(verdict, Verdict::doubtful) : verdict;
  }
  if (names > 0) return Verdict::doubtful;
  return judge_numbers(first, rows, first[0].is_number() ? 0 : 1);
}

/// Not a header, it is a ragged line, and is refused as that.
bool is_short_header(const Record& first, Records rows) {
  const std::vector<Cell> below = column_of(rows, 0);
  const Index words = first.count(Cell::Kind::word);
  if (words > first.count(Cell::Kind::number)) return true;
  if (has_quoted_numbers(first.cells) && !Values(rows, 1).any_quoted) return true;
  return !first[0].is_word() && are_names(below);
}

/// Words above rows that have one number more: R's header above numeric row names, or a title above plain values.
bool might_be_title(const Record& first, Records rows) {
  if (!lacks_corner(first, rows) || first.count(Cell::Kind::word) <= first.count(Cell::Kind::number)) return false;
  const std::vector<Cell> below = column_of(rows, 0);
  if (count_kind(below, Cell::Kind::word) > 0 || below[0].quoted || first[0].quoted) return false;
  const Sequence labels(below);
  return !labels.ids || !(labels.counts_up || labels.count >= long_run || Values(rows, 1).any_fractions);
}

}  // namespace

bool lacks_corner(const Record& first, Records rows) {
  const Index width = usual_width(rows);
  if (width != first.width + 1) return false;
  // Otherwise the extra field is only a separator at the end of each row.
  const auto reaches_further = [&](const Record& row) { return row.width == width && row.filled > first.filled; };
  if (std::none_of(rows.begin(), rows.end(), reaches_further)) return false;
  // With a full-width row below it, the line is as likely to be right and the longer rows ragged.
  const bool contested =
      std::any_of(rows.begin(), rows.end(), [&](const Record& row) { return row.width == first.width; });
  return !contested || !(is_label_name(first[0].text) || first[0].blank());
}

bool is_one_short(const Record& first, Records rows) {
  if (!lacks_corner(first, rows)) return false;
  const std::vector<Cell> below = column_of(rows, 0);
  if (count_kind(below, Cell::Kind::word) > 0 || below[0].quoted) return true;
  // R leaves no empty line below its header.
  return Sequence(below).ids && rows[0].line == first.next_line;
}

bool is_header(std::string_view file, const Record& first, Records rows) {
  if (might_be_title(first, rows)) {
    refuse(file, first.line,
           fmt::format("{} has one field fewer than line {}; give {} {} if the first column "
                       "names the rows, or {} if this is a title",
                       excerpt(first_line(first.text)), rows[0].line, mention("header", "yes"),
                       mention("row_labels", "yes"), mention("skip_lines", std::to_string(first.next_line - 1))));
  }
  if (is_one_short(first, rows)) return is_short_header(first, rows);
  const Verdict verdict = judge_full_width(first, rows);
  if (verdict != Verdict::doubtful) return verdict == Verdict::header;
  const Index from = are_names(column_of(rows, 0)) ? 1 : 0;
  const auto word =
      std::find_if(first.cells.begin() + from, first.cells.end(), [](const Cell& cell) { return cell.is_word(); });
  if (word != first.cells.end()) {
    refuse(file, first.line,
           fmt::format("column {}: {} is not a number, but others on its line are; correct it, or give {} if "
                       "the line names the columns",
                       word - first.cells.begin() + 1, excerpt(word->text), mention("header", "yes")));
  }
  refuse(file, first.line,
         fmt::format("{} could be the columns' names or values; give {} or {}", excerpt(first_line(first.text)),
                     mention("header", "yes"), mention("header", "no")));
}

bool is_commented_header(const Record& comment, Records rows) {
  const Record& first = rows[0];
  const bool fits = comment.filled >= first.filled && comment.filled <= first.width;
  const auto names_below = std::count_if(first.cells.begin() + 1, first.cells.end(), is_name);
  return fits && first.width > 1 && first.count(Cell::Kind::number) > names_below && !is_label_name(first[0].text);
}

void for_each_name(std::string_view file, const Record& header, Index count, char delimiter,
                   const std::function<void(Index, std::string)>& take) {
  FieldCursor cursor(header.text, delimiter);
  cursor.start_record();
  for (Index column = 0; column < count && cursor.in_record(); ++column) {
    const Field field = cursor.next_field();
    if (field.flaw != Field::Flaw::none) {
      refuse(file, header.line, fmt::format("column {}: {}", column + 1, field.complaint()));
    }
    take(column, field.name());
  }
}

}  // namespace corr::table
