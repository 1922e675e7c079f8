#pragma once

#include "formats/table/layout.hpp"

/// Headers of several rows, as pandas writes a MultiIndex, and as sheets put groups above the names or units below.
namespace corr::table {

/// Whether `above` is a level of `header` rather than a title: the header repeats a name, and needs it to tell them
/// apart.
bool is_upper_level(const Record& above, const Record& header);

/// How many of the rows below `top` belong to the header. In doubt a row stays, to be refused for its words.
std::size_t count_lower_levels(const Record& top, Records rows);

/// Sets the layout's names to those of the levels, joined with spaces. Warns if the last `could_be_values` and
/// nothing else in them shows a header of several levels.
void join_levels(Layout& layout, Records levels, bool could_be_values);

}  // namespace corr::table
