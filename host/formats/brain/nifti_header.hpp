#pragma once

#include <nifti/nifti2.h>

#include <algorithm>
#include <array>
#include <bit>
#include <corr/input.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "formats/reading/described_source.hpp"

namespace corr {

/// What corr uses of a NIfTI-1 or -2 header: the fields of the later version, in this machine's byte order.
struct NiftiHeader {
  static constexpr Index longest = sizeof(nifti_2_header);
  /// The bytes after a header whose first says whether extensions follow.
  static constexpr Index extender_bytes = 4;

  /// Lengths past the last dimension are 1.
  alignas(Index) nifti_2_header fields{};
  int version = 1;
  bool byte_swapped = false;

  /// `start` is the file's first `longest` bytes, or all of a shorter one. Throws InputError.
  static NiftiHeader parse(std::string_view start, const std::string& file);

  [[nodiscard]] Index size() const;
  [[nodiscard]] ElementType type() const;
  [[nodiscard]] Scaling scaling() const;
  [[nodiscard]] std::array<Index, 3> grid() const { return {fields.dim[1], fields.dim[2], fields.dim[3]}; }
  /// The three rows of the matrix that takes (i, j, k, 1) to a place in space, if the header has one.
  [[nodiscard]] std::optional<std::array<double, 12>> affine() const;

  /// A header in this version, with this one's shape, orientation and intent, for unscaled values of the type. With a
  /// CIFTI extension unless `xml` is empty. It ends where the values begin.
  [[nodiscard]] std::string bytes_for(ElementType values, std::string_view xml = {}) const;
};

inline constexpr int cifti_extension_code = 32;

template <class T>
T with_bytes_reversed(T value) {
  auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
  std::reverse(bytes.begin(), bytes.end());
  return std::bit_cast<T>(bytes);
}

}  // namespace corr
