#pragma once

#include "formats/table/layout.hpp"

namespace corr::table {

/// Decides which column names the rows, and which ones hold values.
void assign_roles(Layout& layout, Records rows, const TableOptions& options);

}  // namespace corr::table
