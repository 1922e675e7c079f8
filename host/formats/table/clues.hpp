#pragma once

#include <span>
#include <string_view>

#include "formats/table/sample.hpp"

/// Signs that tell names from values.
namespace corr::table {

/// Nothing, or what pandas calls a column that had no name.
bool is_unnamed(std::string_view header);

/// Whether a column of this name usually holds names, ids or times.
bool is_label_name(std::string_view header);

/// A date or a time of day, as people write them.
bool is_date(std::string_view text);

/// Whether most are dates, or all are rising months written as 195001, of which one alone could be any id.
bool are_dates(std::span<const Cell> cells);

/// Written with digits alone.
bool is_whole_number(const Cell& cell);

/// A number among marks, such as $5, <5 or an accountant's (5). Readable or not, it is no name.
bool is_amount(std::string_view text);

/// "Source: survey" or "Notes:".
bool is_worded_as_note(std::string_view text);

/// A word that is no amount.
bool is_name(const Cell& cell);

/// A date, or a word that does not start as a number does.
bool is_plain_text(const Cell& cell);

/// Whether most of the cells that hold anything are names.
bool are_names(std::span<const Cell> cells);

bool are_distinct(std::span<const Cell> cells);

/// Whether they are written with digits alone and few of them twice, as ids are when one gene has two probes.
bool are_mostly_ids(std::span<const Cell> cells);

/// Whether they are TRUE and FALSE, or fractions among a repeated word such as ND: values that failed, not names.
bool are_damaged_values(std::span<const Cell> cells);

/// Whether none of the cells has the same run of capitals, small letters and digits as `name`.
bool stands_out(std::string_view name, std::span<const Cell> cells);

/// A row or column of cells, as possible ids. Every flag is false unless all are numbers.
struct Sequence {
  explicit Sequence(std::span<const Cell> cells);

  Index count = 0;
  double least = 0;
  /// Written with digits alone, and none twice.
  bool ids = false;
  bool rising = false;
  bool evenly_spaced = false;
  /// 0, 1, 2, ... or 1, 2, 3, ...
  bool counts_up = false;
  bool years = false;
};

/// How the numbers in the columns from `first_column` on are written.
struct Values {
  Values(Records rows, Index first_column);

  bool any_quoted = false;
  bool any_fractions = false;
  bool nearly_all_fractions = false;
  bool mostly_years = false;
  double greatest_size = 0;
};

}  // namespace corr::table
