#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/array/bin.hpp"

// Each reads the whole of one flag's value, or throws a UsageError that says what was expected.
namespace corr::app {

/// Always decimal, so that 010 is ten.
Index parse_integer(std::string_view text, Index least, Index most = std::numeric_limits<Index>::max());
std::uint64_t parse_seed(std::string_view text);
double parse_number(std::string_view text);
/// Such as 512M or 1.5G, in powers of 1,024.
Index parse_size(std::string_view text);
Shape parse_shape(std::string_view text);
std::string parse_path(std::string_view text);
/// The index of `text` among `names`.
std::size_t parse_choice(std::string_view text, std::span<const std::string_view> names);
std::vector<std::string> parse_list(std::string_view text);

/// "a|b|c".
std::string join_choices(std::span<const std::string_view> names);

}  // namespace corr::app
