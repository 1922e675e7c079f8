#pragma once

#include <string>
#include <string_view>

#include "core/bytes.hpp"
#include "formats/array/array_layout.hpp"

namespace corr {

/// NumPy itself refuses headers of more than 10,000 bytes.
inline constexpr Index most_npy_header_bytes = 64 * kib;

/// The 2-D or 3-D array of an .npy file of `file_bytes` that starts with `head`: its first most_npy_header_bytes, or
/// all of it. Throws InputError, without the file's name, unless the array is not empty and lies within the file. Where
/// a vector is allowed, a 1-D array is one row.
ArrayLayout parse_npy_header(std::string_view head, Index file_bytes, bool vector_allowed = false);

/// The header of a C-order array. `descr` and `shape` are Python literals, such as `'<f4'` and `(3, 4)`.
/// Its length does not depend on the numbers in the shape, so it can be written again once they are known.
std::string make_npy_header(std::string_view descr, std::string_view shape);

/// The literal for one little-endian type.
std::string npy_descr(ElementType type);

}  // namespace corr
