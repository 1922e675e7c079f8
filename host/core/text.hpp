#pragma once

#include <corr/text.hpp>
#include <span>
#include <string>
#include <string_view>

namespace corr {

/// Of ASCII letters only.
std::string lower_case(std::string_view text);

std::string join(std::span<const std::string_view> words, std::string_view separator);

}  // namespace corr
