#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace corr {
namespace {

struct Control {
  unsigned code;
  /// 0 if the text starts with anything else.
  std::size_t bytes;
};

Control leading_control(std::string_view text) {
  const auto byte = [&](std::size_t index) -> unsigned {
    return index < text.size() ? static_cast<unsigned char>(text[index]) : 0;
  };
  if (byte(0) < 0x20 || byte(0) == 0x7f) return {byte(0), 1};
  if (byte(0) == 0xc2 && byte(1) >= 0x80 && byte(1) < 0xa0) return {byte(1), 2};
  if (text.starts_with("\u2028")) return {0x2028, 3};
  if (text.starts_with("\u2029")) return {0x2029, 3};
  return {0, 0};
}

std::string escape_of(unsigned code) {
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  return code <= 0xff ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Control control = leading_control(text);
    if (control.bytes == 0) {
      shown += text.front();
    } else {
      shown += escape_of(control.code);
    }
    text.remove_prefix(std::max<std::size_t>(control.bytes, 1));
  }
  return shown;
}

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::transform(lower.begin(), lower.end(), lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

std::string join(std::span<const std::string_view> words, std::string_view separator) {
  std::string joined;
  for (const std::string_view word : words) joined.append(joined.empty() ? "" : separator).append(word);
  return joined;
}

}  // namespace corr
