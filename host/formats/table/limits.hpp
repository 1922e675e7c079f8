#pragma once

#include "core/bytes.hpp"

namespace corr::table {

inline constexpr Index most_line_bytes = 128 * mib;
inline constexpr Index most_field_bytes = 1 * mib;
inline constexpr Index most_columns = 10'000'000;

/// A gzip stream may grow to this size freely, and past it to `most_expansion` times what has been read of it. Tables
/// of nearly all zeros reach about 150 times; the format's own limit is about 1,000.
inline constexpr Index freely_expanded_bytes = 256 * mib;
inline constexpr Index most_expansion = 400;

}  // namespace corr::table
