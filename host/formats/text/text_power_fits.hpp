#pragma once

#include <memory>
#include <string>

#include "formats/output.hpp"

namespace corr {

/// The table of the search for a soft threshold: a row for each power.
std::unique_ptr<Output> create_power_fits(const std::string& path);

}  // namespace corr
