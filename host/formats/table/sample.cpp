#include "formats/table/sample.hpp"

#include <algorithm>
#include <map>

namespace corr::table {
namespace {

constexpr std::size_t most_records = 200;
constexpr std::size_t most_cells = 128;

Cell classify(const Field& field, const MissingValues& missing) {
  if (missing.has_text(field.text)) return {field, Cell::Kind::missing};
  const std::optional<double> value = parse_any_number(field.text);
  return {field, value ? Cell::Kind::number : Cell::Kind::word, value.value_or(0)};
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
    const bool comment = !records.empty() && record.text.starts_with("# ") && record.cells.back().is_word();
    if (record.filled > 0 && !comment) records.push_back(std::move(record));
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
