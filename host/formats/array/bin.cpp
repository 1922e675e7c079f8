#include "formats/array/bin.hpp"

#include <fmt/core.h>

#include <array>
#include <corr/error.hpp>
#include <cstdint>
#include <cstring>
#include <utility>

namespace corr {
namespace {

using BinHeader = std::array<std::uint32_t, 2>;

ArrayLayout layout_of(Shape shape, Precision type, Index offset) {
  return {element_type_of(type), shape.rows, shape.columns, offset};
}

std::optional<ArrayLayout> fit(Shape shape, std::optional<Precision> dtype, Index offset, Index file_bytes) {
  for (const Precision type : {Precision::f32, Precision::f64}) {
    const ArrayLayout layout = layout_of(shape, type, offset);
    if (dtype.value_or(type) == type && layout.bytes() > 0 &&
        layout.bytes() == static_cast<double>(file_bytes - offset)) {
      return layout;
    }
  }
  return std::nullopt;
}

std::string describe_misfit(Shape shape, std::optional<Precision> dtype, Index offset, Index file_bytes) {
  const auto need = [&](Precision type) {
    const ArrayLayout layout = layout_of(shape, type, offset);
    return fmt::format("{:.0f} bytes as {}", layout.bytes() + static_cast<double>(offset), numpy_name(layout.type));
  };
  return fmt::format("{} x {} needs {}, but the file has {}", shape.rows, shape.columns,
                     dtype ? need(*dtype) : need(Precision::f32) + " or " + need(Precision::f64), file_bytes);
}

ArrayLayout parse_headerless(Index file_bytes, const BinOptions& options) {
  const Shape shape = *options.shape;
  if (const auto layout = fit(shape, options.dtype, options.skip_bytes, file_bytes)) return *layout;
  const std::string remedy =
      options.skip_bytes == 0 && fit(shape, options.dtype, bin_header_bytes, file_bytes)
          ? fmt::format("it seems to have a header, so leave out {}", mention("shape"))
          : fmt::format("check {}, {} and {}", mention("shape"), mention("dtype"), mention("skip_bytes"));
  throw InputError(
      fmt::format("{}; {}", describe_misfit(shape, options.dtype, options.skip_bytes, file_bytes), remedy));
}

}  // namespace

ArrayLayout parse_bin_header(std::string_view head, Index file_bytes, const BinOptions& options) {
  if (options.shape) return parse_headerless(file_bytes, options);
  const std::string pointer = fmt::format("if it has no header, give {}", mention("shape", "MxN"));
  if (std::ssize(head) < bin_header_bytes) {
    throw InputError(fmt::format("{} bytes are too few for a header; {}", file_bytes, pointer));
  }
  BinHeader header{};
  std::memcpy(header.data(), head.data(), sizeof header);
  const Shape shape{header[0], header[1]};
  if (const auto layout = fit(shape, options.dtype, bin_header_bytes, file_bytes)) return *layout;
  if (head.starts_with("\x93NUMPY")) {
    throw InputError(
        fmt::format("this is an .npy file; give {}, and no {}", mention("format", "npy"), mention("shape")));
  }
  if (shape.rows == 0 || shape.columns == 0) {
    throw InputError(
        fmt::format("byte 0: the header says {} x {}, which is empty; {}", shape.rows, shape.columns, pointer));
  }
  const bool other_type_fits = fit(shape, std::nullopt, bin_header_bytes, file_bytes).has_value();
  throw InputError(fmt::format(
      "byte 0: the header's {}; {}, or {}", describe_misfit(shape, options.dtype, bin_header_bytes, file_bytes),
      other_type_fits ? "leave out " + mention("dtype") : "copy it again if it is truncated", pointer));
}

std::string make_bin_header(Shape shape) {
  if (!std::in_range<std::uint32_t>(shape.rows) || !std::in_range<std::uint32_t>(shape.columns)) {
    throw UsageError(fmt::format("a .bin header cannot hold {} x {}; write an .npy file", shape.rows, shape.columns));
  }
  const BinHeader header{static_cast<std::uint32_t>(shape.rows), static_cast<std::uint32_t>(shape.columns)};
  return {reinterpret_cast<const char*>(header.data()), sizeof header};
}

}  // namespace corr
