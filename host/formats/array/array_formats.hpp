#pragma once

#include "formats/format_handler.hpp"

namespace corr {

FormatHandler bin_handler();
FormatHandler npy_handler();

}  // namespace corr
