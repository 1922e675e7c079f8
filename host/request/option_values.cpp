#include "request/option_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <corr/error.hpp>
#include <optional>

#include "core/text.hpp"

namespace corr {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view expected) {
  throw UsageError(fmt::format("expected {}, not '{}'", expected, text));
}

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace

Index parse_integer(std::string_view text, Index least, Index most) {
  const auto value = number_in<Index>(text);
  if (value && least <= *value && *value <= most) return *value;
  refuse(text, most == std::numeric_limits<Index>::max() ? fmt::format("a whole number of at least {}", least)
                                                         : fmt::format("a whole number from {} to {}", least, most));
}

double parse_number(std::string_view text) {
  const auto value = number_in<double>(text);
  if (!value || !std::isfinite(*value)) refuse(text, "a number such as 0.05");
  return *value;
}

Index parse_size(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = number_in<double>(text.substr(0, digits));
  std::string unit = lower_case(text.substr(digits));
  const std::size_t power = unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit.front());
  const bool scaled = power != std::string_view::npos;
  if (scaled) unit.erase(0, unit.substr(1) == "ib" ? 2 : 1);
  const double bytes = std::ldexp(number.value_or(0), scaled ? 10 * static_cast<int>(power + 1) : 0);
  if (bytes < 1 || bytes > 0x1p60 || (!unit.empty() && unit != "b")) refuse(text, "a size such as 512M or 4G");
  return static_cast<Index>(bytes);
}

Within parse_within(std::string_view text) {
  if (const auto variables = number_in<Index>(text); variables && *variables >= 0) return {*variables, false};
  constexpr std::array<std::pair<std::string_view, double>, 3> units{{{"bp", 1}, {"kb", 1e3}, {"mb", 1e6}}};
  for (const auto& [unit, bases] : units) {
    if (!lower_case(text).ends_with(unit)) continue;
    const double distance = number_in<double>(text.substr(0, text.size() - unit.size())).value_or(-1) * bases;
    if (distance >= 0 && distance < 0x1p60) return {std::llround(distance), true};
  }
  refuse(text, "a number of variables such as 100, or a distance such as 250kb or 1Mb");
}

Shape parse_shape(std::string_view text) {
  const std::size_t cross = std::min(text.find_first_of("xX"), text.size());
  const Shape shape{number_in<Index>(text.substr(0, cross)).value_or(0),
                    number_in<Index>(text.substr(std::min(cross + 1, text.size()))).value_or(0)};
  if (shape.rows < 1 || shape.columns < 1) refuse(text, "rows and columns such as 5000x300");
  return shape;
}

std::string parse_path(std::string_view text) {
  if (text.empty() || text.starts_with("--")) refuse(text, "the name of a file");
  return std::string(text);
}

std::size_t parse_choice(std::string_view text, std::span<const std::string_view> names) {
  const auto found = std::find(names.begin(), names.end(), text);
  if (found == names.end()) refuse(text, join(names, "|"));
  return found - names.begin();
}

const std::string& text_of(const OptionValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  throw UsageError("expected one value");
}

std::vector<std::string> items_of(const OptionValue& value) {
  if (const auto* items = std::get_if<std::vector<std::string>>(&value)) return *items;
  std::vector<std::string> items(1);
  for (const char c : text_of(value)) {
    if (c == ',') {
      items.emplace_back();
    } else {
      items.back() += c;
    }
  }
  return items;
}

NameList names_in(const OptionValue& value) {
  NameList names = items_of(value);
  if (names.empty()) throw UsageError("expected at least one name");
  return names;
}

Normalization parse_normalization(std::string_view text) {
  using enum Normalization::Kind;
  if (text == "none") return {none};
  if (text == "cpm") return {total};
  if (text == "median") return {median};
  if (text == "clr") return {clr};
  const double number = number_in<double>(text).value_or(0);
  if (!std::isfinite(number) || number <= 0) refuse(text, "cpm, median, clr, none or a positive total such as 10000");
  return {total, number};
}

Shrinkage parse_shrinkage(std::string_view text) {
  if (text == "ledoit-wolf") return {};
  const double amount = number_in<double>(text).value_or(-1);
  if (!(amount >= 0 && amount <= 1)) refuse(text, "ledoit-wolf, or a share from 0 to 1");
  return {amount};
}

std::vector<double> numbers_in(const OptionValue& value) {
  std::vector<double> numbers;
  for (const std::string& item : items_of(value)) numbers.push_back(parse_number(item));
  if (numbers.empty()) throw UsageError("expected at least one number");
  return numbers;
}

Data data_of(const OptionValue& value) {
  const auto* data = std::get_if<Data>(&value);
  return data != nullptr ? *data : parse_path(text_of(value));
}

HeatmapRange parse_heatmap_range(const OptionValue& value) {
  const std::vector<std::string> ends = items_of(value);
  if (ends.size() == 1 && ends.front() == "auto") return {.automatic = true};
  if (ends.size() != 2) throw UsageError("expected auto, or two numbers such as 0.8,1");
  return {parse_number(ends[0]), parse_number(ends[1])};
}

}  // namespace corr
