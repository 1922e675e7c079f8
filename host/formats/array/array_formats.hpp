#pragma once

#include "formats/array/array_writer.hpp"
#include "formats/format_handler.hpp"

namespace corr {

FormatHandler bin_handler();
FormatHandler npy_handler();

/// A matrix whose values follow a header, as in those two.
std::unique_ptr<Output> create_array_output(const std::string& path, std::function<ArrayFormat(const Job&)> describe);

}  // namespace corr
