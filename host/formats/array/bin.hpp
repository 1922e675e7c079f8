#pragma once

#include <corr/data.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "formats/array/array_layout.hpp"

namespace corr {

/// What the user says of a .bin file.
struct BinOptions {
  /// If set, the file has no header.
  std::optional<Shape> shape{};
  std::optional<Precision> dtype{};
  /// Before the values of a file without a header.
  Index skip_bytes = 0;
};

inline constexpr Index bin_header_bytes = 8;

/// The matrix in a .bin file of `file_bytes` that starts with `head`. Its size tells float32 from float64.
/// Throws InputError, without the file's name, if the size fits neither.
ArrayLayout parse_bin_header(std::string_view head, Index file_bytes, const BinOptions& options);

/// Throws UsageError for a shape that the header cannot hold.
std::string make_bin_header(Shape shape);

}  // namespace corr
