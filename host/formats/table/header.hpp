#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "formats/table/sample.hpp"

namespace corr::table {

/// Whether the rows have one field more than `first`.
bool lacks_corner(const Record& first, Records rows);

/// Whether `first` could be a header as R writes it, with no field above what look like row names.
bool is_one_short(const Record& first, Records rows);

/// Whether `first` names the columns of the rows below it. Refuses if it might as well be data.
bool is_header(std::string_view file, const Record& first, Records rows);

/// Whether a comment is really the header of the rows below it.
bool is_commented_header(const Record& comment, Records rows);

/// Calls `take` with the column and the name of each of a header's first `count` fields, which it must have.
void for_each_name(std::string_view file, const Record& header, Index count, char delimiter,
                   const std::function<void(Index, std::string)>& take);

}  // namespace corr::table
