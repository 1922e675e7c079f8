#include <algorithm>
#include <corr/error.hpp>

namespace corr {
namespace {

// Unicode sets these three code points aside for a program's internal use, so no name in a file should hold them.
constexpr std::string_view opening = "\uFDD0";
constexpr std::string_view before_value = "\uFDD1";
constexpr std::string_view closing = "\uFDD2";

std::vector<Remedy> remedies_in(std::string_view text) {
  std::vector<Remedy> found;
  spell(text, [&](const Remedy& remedy) { return found.emplace_back(remedy).option; });
  return found;
}

}  // namespace

std::string spell_plainly(const Remedy& remedy) {
  return remedy.value.empty() ? remedy.option : remedy.option + "=" + remedy.value;
}

std::string spell_as_flag(const Remedy& remedy) {
  std::string flag = "--" + remedy.option;
  std::replace(flag.begin(), flag.end(), '_', '-');
  if (remedy.value.empty()) return flag;
  if (remedy.value.find_first_of(" \t*?'\"\\$`;&|<>()[]{}!#~") == std::string::npos) return flag + " " + remedy.value;
  // Quoted so that the advice can be pasted into a shell.
  flag += " '";
  for (const char c : remedy.value) flag += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return flag + "'";
}

std::string mention(std::string_view option, std::string_view value) {
  return std::string(opening).append(option).append(before_value).append(value).append(closing);
}

std::string spell(std::string_view text, const Spelling& spelling) {
  std::string spelled;
  while (true) {
    const std::size_t begin = text.find(opening);
    const std::size_t middle = text.find(before_value, begin);
    const std::size_t end = text.find(closing, middle);
    if (end == std::string_view::npos) return spelled.append(text);
    const auto between = [&](std::size_t from, std::size_t to) { return std::string(text.substr(from, to - from)); };
    spelled.append(text.substr(0, begin));
    spelled += spelling({between(begin + opening.size(), middle), between(middle + before_value.size(), end)});
    text.remove_prefix(end + closing.size());
  }
}

Error::Error(const std::string& text) : std::runtime_error(spell(text, spell_plainly)), unspelled_(text) {}

std::vector<Remedy> Error::remedies() const { return remedies_in(text()); }

std::optional<Remedy> Error::remedy() const {
  const std::size_t advice = text().rfind("; ");
  if (advice == std::string_view::npos) return std::nullopt;
  const std::vector<Remedy> advised = remedies_in(text().substr(advice));
  return advised.empty() ? std::nullopt : std::optional(advised.front());
}

}  // namespace corr
