#pragma once

#include "formats/table/layout.hpp"

namespace corr::table {

/// Decides which column names the rows, which ones hold values, and which way the variables run.
void assign_roles(Layout& layout, Records rows, const TableOptions& options);

}  // namespace corr::table
