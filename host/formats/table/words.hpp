#pragma once

#include <algorithm>
#include <corr/error.hpp>
#include <corr/matrix.hpp>
#include <string>
#include <string_view>

#include "core/text.hpp"

namespace corr::table {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
constexpr bool is_letter(char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; }
inline bool has_digit(std::string_view text) { return std::any_of(text.begin(), text.end(), is_digit); }

/// Equal but for ASCII letter case.
bool same_word(std::string_view left, std::string_view right);

template <class Words>
bool is_one_of(std::string_view text, const Words& words) {
  return std::any_of(std::begin(words), std::end(words), [&](std::string_view word) { return same_word(text, word); });
}

/// The same, for words that are listed with | between them.
bool is_listed(std::string_view text, std::string_view list);

/// Without the spaces, no-break spaces, tabs and NULs around it.
std::string_view trimmed(std::string_view text);

/// Whether `name` fits `pattern`, in which * stands for any text.
bool matches(std::string_view pattern, std::string_view name);

/// The start of a file's text in quotes, safe for a one-line message.
std::string excerpt(std::string_view text);

/// A pattern that matches the name and can be typed in a list: * stands for commas, control bytes and a long tail.
std::string as_pattern(std::string_view name);

/// Throws an InputError that starts with the file and the line.
[[noreturn]] void refuse(std::string_view file, Index line, std::string_view problem);

}  // namespace corr::table
