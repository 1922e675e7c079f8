#include "formats/table/words.hpp"

#include <fmt/core.h>

#include <bit>

namespace corr::table {
namespace {

constexpr std::string_view no_break_space = "\xC2\xA0";

constexpr bool is_padding(char c) { return c == ' ' || c == '\t' || c == '\0'; }

/// The bytes of the first character, or 0 if it is a control or not UTF-8.
std::size_t printable_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  const std::size_t length = std::countl_one(byte(0));
  if (length == 0) return byte(0) >= 0x20 && byte(0) != 0x7F ? 1 : 0;
  if (byte(0) < 0xC2 || byte(0) > 0xF4 || length > text.size()) return 0;
  for (std::size_t i = 1; i < length; ++i) {
    if (std::countl_one(byte(i)) != 1) return 0;
  }
  return byte(0) == 0xC2 && byte(1) < 0xA0 ? 0 : length;
}

}  // namespace

bool same_word(std::string_view left, std::string_view right) {
  return std::equal(left.begin(), left.end(), right.begin(), right.end(),
                    [](char a, char b) { return to_lower(a) == to_lower(b); });
}

bool is_listed(std::string_view text, std::string_view list) {
  while (!list.empty()) {
    const std::size_t end = std::min(list.find('|'), list.size());
    if (same_word(text, list.substr(0, end))) return true;
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return false;
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty()) {
    if (is_padding(text.front())) {
      text.remove_prefix(1);
    } else if (is_padding(text.back())) {
      text.remove_suffix(1);
    } else if (text.starts_with(no_break_space)) {
      text.remove_prefix(no_break_space.size());
    } else if (text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else {
      break;
    }
  }
  return text;
}

bool matches(std::string_view pattern, std::string_view name) {
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  while (true) {
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    if (star == std::string_view::npos) return name.ends_with(pattern);
    const std::size_t found = name.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + star);
  }
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t most_bytes = 60;
  std::string shown = "'";
  while (!text.empty() && shown.size() < most_bytes) {
    const std::size_t length = printable_length(text);
    if (length > 0) {
      shown += text.substr(0, length);
    } else {
      shown += text[0] == '\t' ? "\\t" : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown + (text.empty() ? "'" : "...'");
}

std::string as_pattern(std::string_view name) {
  constexpr std::size_t most_bytes = 100;
  std::string pattern;
  while (!name.empty() && pattern.size() < most_bytes) {
    const std::size_t length = name[0] == ',' ? 0 : printable_length(name);
    pattern += length > 0 ? name.substr(0, length) : "*";
    name.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return name.empty() ? pattern : pattern + '*';
}

void refuse(std::string_view file, Index line, std::string_view problem) {
  throw InputError(fmt::format("{}: line {}{}{}", file, line, problem.starts_with("column") ? ", " : ": ", problem));
}

}  // namespace corr::table
