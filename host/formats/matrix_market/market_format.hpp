#pragma once

#include "formats/format_handler.hpp"

namespace corr {

FormatHandler matrix_market_handler();

}  // namespace corr
