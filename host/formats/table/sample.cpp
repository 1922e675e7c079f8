#include "formats/table/sample.hpp"

#include <algorithm>
#include <map>

namespace corr::table {
namespace {

constexpr std::size_t most_records = 200;
constexpr std::size_t most_cells = 128;

Cell classify(const Field& field, const MissingValues& missing) {
  if (missing.has_text(field.text)) return {field, Cell::Kind::missing};
  if (const std::optional<double> value = parse_any_number(field.text)) return {field, Cell::Kind::number, *value};
  const std::optional<double> amount = parse_any_amount(field.text);
  return {field, Cell::Kind::word, amount.value_or(0), amount.has_value()};
}

bool ends_with_letter(const Cell& cell) { return is_letter(cell.text.back()); }

/// 3M and 50% are also names of columns, and 2B of wells, so a cell with a unit is a number only among its like.
void settle_units(std::vector<Record>& records, Index column) {
  Index with_letter = 0;
  Index with_sign = 0;
  Index words = 0;
  // The first column usually has names, which can be 10K or 1.5M (a concentration), but hardly 29.5K, nor 1.5M
  // beside another amount.
  bool letters_scale = column > 0;
  for (const Record& record : records) {
    const Cell& cell = record[column];
    if (cell.is_word()) ++(!cell.has_unit ? words : ends_with_letter(cell) ? with_letter : with_sign);
    const bool scaled_fraction = cell.has_unit && ends_with_letter(cell) && matches("*.*", cell.text);
    letters_scale = letters_scale ||
                    (scaled_fraction && (cell.text.ends_with('K') || cell.text.ends_with('B') || record[1].has_unit));
  }
  if (2 * (with_letter + with_sign) < words) return;
  for (Record& record : records) {
    if (!record[column].has_unit) continue;
    const bool letter = ends_with_letter(record[column]);
    const bool accompanied =
        (letter ? with_letter : with_sign) > 1 || (&record == &records.back() && records.size() > 1);
    if (accompanied && (letters_scale || !letter)) record.cells[column].kind = Cell::Kind::number;
  }
}

}  // namespace

const Cell& Record::operator[](Index column) const {
  static const Cell blank;
  return column < std::ssize(cells) ? cells[column] : blank;
}

Index Record::count(Cell::Kind kind) const { return count_kind(cells, kind); }

std::span<const Cell> Record::filled_cells(Index first_column) const {
  const Index end = std::min(filled, std::ssize(cells));
  return std::span(cells).first(end).subspan(std::min(first_column, end));
}

std::vector<Record> sample_records(std::string_view text, Index first_line, char delimiter,
                                   const MissingValues& missing, Widths widths) {
  std::vector<Record> records;
  FieldCursor cursor(text, delimiter);
  while (records.size() < most_records && cursor.start_record()) {
    if (cursor.at_comment()) {
      cursor.skip_line();
      continue;
    }
    const char* start = cursor.position();
    Record record{.text = {}, .line = first_line + cursor.lines()};
    while (cursor.in_record() && (widths == Widths::exact || record.cells.size() < most_cells)) {
      const Field field = cursor.next_field();
      if (record.cells.size() < most_cells) record.cells.push_back(classify(field, missing));
      ++record.width;
      if (!field.blank()) record.filled = record.width;
    }
    cursor.skip_line();
    record.text = {start, cursor.position()};
    record.next_line = first_line + cursor.lines();
    if (record.filled > 0) records.push_back(std::move(record));
  }
  for (Index column = 0; column < Index{most_cells}; ++column) {
    const auto has_unit = [&](const Record& record) { return record[column].has_unit; };
    if (std::any_of(records.begin(), records.end(), has_unit)) settle_units(records, column);
  }
  return records;
}

Index usual_width(Records records) {
  std::map<Index, Index> votes;
  for (const Record& record : records) votes[record.width] += 1 + std::min<Index>(record.count(Cell::Kind::number), 2);
  Index best = 0;
  for (const Record& record : records) {
    if (votes[record.width] > votes[best]) best = record.width;
  }
  return best;
}

std::vector<Cell> column_of(Records records, Index column) {
  std::vector<Cell> cells;
  for (const Record& record : records) {
    if (column < std::ssize(record.cells)) cells.push_back(record[column]);
  }
  return cells;
}

Index count_kind(std::span<const Cell> cells, Cell::Kind kind) {
  return std::count_if(cells.begin(), cells.end(), [&](const Cell& cell) { return cell.kind == kind; });
}

}  // namespace corr::table
