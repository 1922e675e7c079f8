#pragma once

#include <span>
#include <string>
#include <string_view>

#include "formats/table/sample.hpp"

namespace corr::table {

/// The values of the options `delimiter` and `decimal`. Throw UsageError.
char parse_delimiter(std::string_view typed);
char parse_decimal(std::string_view typed);

/// The delimiter that splits the text best into numbers.
char find_delimiter(std::string_view text, const MissingValues& missing);

/// "CSV", "TSV" and so on.
std::string dialect_name(char delimiter);

/// What the numbers in `columns` prove. Where they prove nothing, it is a notation in which a doubtful number such as
/// 1,200 does not parse, so that the user is asked.
Notation find_notation(std::string_view file, Records rows, std::span<const Index> columns, char delimiter);

/// What to say of a number that the option `decimal` must settle.
std::string notation_complaint(std::string_view text);

}  // namespace corr::table
