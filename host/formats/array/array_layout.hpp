#pragma once

#include <corr/input.hpp>
#include <corr/options.hpp>
#include <string_view>

namespace corr {

/// Where and how a matrix lies in a file.
struct ArrayLayout {
  ElementType type = ElementType::f32;
  Index rows = 0;
  Index columns = 0;
  /// Of the first value.
  Index offset = 0;
  bool column_major = false;
  bool byte_swapped = false;
  /// Above 0 for a 3-D array: the length of its first axis.
  Index members = 0;

  /// The same bytes, seen with rows and columns exchanged.
  [[nodiscard]] ArrayLayout transposed() const { return {type, columns, rows, offset, !column_major, byte_swapped}; }
  /// Of the values. A double, because a damaged header's product may pass 2^64; it is exact for any real file.
  [[nodiscard]] double bytes() const;
};

/// As NumPy calls it: "float32".
std::string_view numpy_name(ElementType type);

/// NumPy's code without the byte order: "f4".
std::string_view numpy_code(ElementType type);

ElementType element_type_of(Precision precision);

}  // namespace corr
