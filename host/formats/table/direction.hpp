#pragma once

#include "formats/table/layout.hpp"

namespace corr::table {

/// Which way the variables run, once the columns have their roles. Refuses if either way is likely.
VariablesIn find_direction(const Layout& layout, Records rows, const TableOptions& options);

}  // namespace corr::table
