#pragma once

#include <memory>

#include "formats/array/array_file.hpp"

namespace corr {

/// The 3-D array of a file, whose first axis counts its members. With `by_columns` the last axis holds the variables.
/// In Fortran's order the members are interleaved value by value, so such a file is read whole, within `host_memory`.
std::unique_ptr<Source> open_array_stack(InputFile file, const ArrayLayout& layout, bool by_columns, Index host_memory);

}  // namespace corr
