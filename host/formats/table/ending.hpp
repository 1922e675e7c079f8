#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "formats/table/layout.hpp"

/// Where a table stops, if a footer, an end marker or a second table follows it.
namespace corr::table {

/// A line among the rows that may not be one. Only the lines around it can tell what it is, and those may lie in
/// another thread's block, so the parser notes it and find_ending() decides.
struct OddLine {
  enum class Kind : std::uint8_t {
    /// Empty, or bare separators.
    gap,
    /// A row with a name and nothing else, which is also how a spreadsheet saves a note; or an observation called
    /// "Mean" or the like.
    lone_name,
    /// The same, but worded as notes are, such as "Source: survey"; or an observation without a date among dated ones.
    note,
    /// Words across the table's width: another header, or a damaged row.
    words,
    /// A sentence, or words that do not fit the table's width.
    text,
    /// The table's own header, again.
    header,
    end_marker,
  };

  Kind kind = Kind::gap;
  /// Whether it was stored as a row of missing values.
  bool is_row = false;
  Index line = 0;
  Index rows_before = 0;

  /// Whether it has no reading as a row, so that the table must end there or be refused.
  [[nodiscard]] bool breaks_table() const { return kind >= Kind::words; }
};

/// What a line that failed to parse is, or nothing if it is a damaged row. It must have its line end.
std::optional<OddLine::Kind> classify_text(const Layout& layout, std::string_view line);

struct Ending {
  /// Those that belong to the table.
  Index rows = 0;
  bool has_marker = false;
  /// Where the text that is left unread begins; 0 if there is none.
  Index unread_line = 0;
  /// The header of a second table as wide as this one; 0 if there is none.
  Index next_header_line = 0;
};

/// `rows` counts all that parsed. Refuses with `problem`, the parser's complaint about the first line that breaks the
/// table, if that line stands amid the rows.
Ending find_ending(const Layout& layout, std::span<const OddLine> lines, Index rows, const std::string& problem);

/// Of a sample that may start with a title, the records up to the end of the first table that has a header. Otherwise a
/// longer table below it would decide the layout.
Records first_table(Records records);

/// Of the sampled rows, those above any text that follows the table.
Records without_footer(Records rows);

}  // namespace corr::table
