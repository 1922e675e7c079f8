#pragma once

#include <memory>
#include <string>

#include "formats/output.hpp"

namespace corr {

/// A summary as a table: the variables' names or indices, then a column for each of Selection::summary.
std::unique_ptr<Output> create_text_summary(const std::string& path);

}  // namespace corr
