#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/table/fields.hpp"
#include "formats/table/numbers.hpp"

namespace corr::table {

/// A field, and what it could be.
struct Cell : Field {
  enum class Kind { missing, number, word };

  Kind kind = Kind::missing;
  double value = 0;
  /// Whether it reads as $5, 5% or 5K do. That is a number in a column of such cells, and otherwise a word.
  bool has_unit = false;

  [[nodiscard]] bool is_number() const { return kind == Kind::number; }
  [[nodiscard]] bool is_bare_number() const { return is_number() && !has_unit; }
  [[nodiscard]] bool is_word() const { return kind == Kind::word; }
};

struct Record {
  /// With its line end.
  std::string_view text;
  Index line = 0;
  Index next_line = 0;
  /// Its fields, and those up to the last that is not blank.
  Index width = 0;
  Index filled = 0;
  /// Only the first ones of a wide record.
  std::vector<Cell> cells{};

  /// A blank cell past the end.
  [[nodiscard]] const Cell& operator[](Index column) const;
  [[nodiscard]] Index count(Cell::Kind kind) const;
  /// From `first_column` up to the last that holds anything.
  [[nodiscard]] std::span<const Cell> filled_cells(Index first_column) const;
};

using Records = std::span<const Record>;

/// Whether Record::width and Record::filled count the fields past Record::cells.
enum class Widths { capped, exact };

/// The first records of a text that ends with a line end, without empty ones and comments. They point into it.
std::vector<Record> sample_records(std::string_view text, Index first_line, char delimiter,
                                   const MissingValues& missing, Widths widths = Widths::exact);

/// The width that most records have, above all those with numbers.
Index usual_width(Records records);

/// The cells that the records have in a column.
std::vector<Cell> column_of(Records records, Index column);

Index count_kind(std::span<const Cell> cells, Cell::Kind kind);

}  // namespace corr::table
