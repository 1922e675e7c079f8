#include "source/chronology.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <chrono>
#include <cmath>
#include <optional>
#include <vector>

#include "core/text.hpp"

namespace corr {
namespace {

using namespace std::string_view_literals;

/// A run of digits in a name.
struct Figure {
  std::int64_t value;
  std::size_t digits;
  /// The character before it, or 0.
  char after;
};

/// A name taken apart. Weekdays and names of time zones are left out.
struct Parts {
  std::vector<Figure> date;
  /// From the hour on.
  std::vector<Figure> time;
  /// From a month's name or a quarter; else 0.
  int month = 0;
  /// What "am" or "pm" adds to the hour modulo 12.
  std::optional<int> half_day{};
};

/// False for a word that no date has.
bool take_word(const std::string& word, Parts& parts) {
  constexpr std::array months{"january"sv, "february"sv, "march"sv,     "april"sv,   "may"sv,      "june"sv,
                              "july"sv,    "august"sv,   "september"sv, "october"sv, "november"sv, "december"sv};
  constexpr std::array ignored{"monday"sv,   "tuesday"sv, "wednesday"sv, "thursday"sv, "friday"sv,
                               "saturday"sv, "sunday"sv,  "utc"sv,       "gmt"sv};
  const auto abbreviates = [&](std::string_view whole) { return word.size() >= 3 && whole.starts_with(word); };
  if (const auto* month = std::find_if(months.begin(), months.end(), abbreviates); month != months.end()) {
    parts.month = static_cast<int>(month - months.begin()) + 1;
    return true;
  }
  if (word == "am" || word == "pm") parts.half_day = word == "pm" ? 12 : 0;
  return parts.half_day || word == "t" || word == "z" || word == "q" || word == "m" ||
         std::any_of(ignored.begin(), ignored.end(), abbreviates);
}

std::optional<Parts> take_apart(std::string_view name) {
  Parts parts;
  for (std::size_t begin = 0, end = 0; begin < name.size(); begin = std::max(end, begin + 1)) {
    const auto run_of = [&](int (*kind)(int)) {
      end = begin;
      while (end < name.size() && kind(static_cast<unsigned char>(name[end])) != 0) ++end;
      return name.substr(begin, end - begin);
    };
    if (const std::string_view word = run_of(std::isalpha); !word.empty()) {
      if (!take_word(lower_case(word), parts)) return std::nullopt;
    } else if (const std::string_view digits = run_of(std::isdigit); !digits.empty()) {
      Figure figure{0, digits.size(), begin > 0 ? name[begin - 1] : '\0'};
      if (std::from_chars(digits.begin(), digits.end(), figure.value).ec != std::errc{}) return std::nullopt;
      if (std::tolower(static_cast<unsigned char>(figure.after)) == 'q') {
        if (figure.value > 4) return std::nullopt;
        parts.month = 3 * static_cast<int>(figure.value);
        continue;
      }
      const bool is_time = !parts.time.empty() || name.substr(end).starts_with(':');
      (is_time ? parts.time : parts.date).push_back(figure);
    }
  }
  return parts;
}

double seconds_of_day(const Parts& parts) {
  double seconds = 0;
  double unit = 3600;
  for (const Figure& figure : parts.time) {
    const bool is_hour = &figure == parts.time.data();
    auto value = static_cast<double>(is_hour && parts.half_day ? figure.value % 12 + *parts.half_day : figure.value);
    if (!is_hour && (figure.after == '+' || figure.after == '-')) {
      // The offset from UTC, which changes when the clocks do.
      unit = figure.after == '+' ? -3600 : 3600;
      if (figure.digits == 4) value = std::floor(value / 100) + std::fmod(value, 100) / 60;
    } else if (!is_hour && figure.after == '.') {
      unit = std::pow(10.0, -static_cast<double>(figure.digits));
    }
    seconds += value * unit;
    unit /= 60;
  }
  return seconds;
}

/// `layout` is the order of year, month and day, such as "mdy".
std::optional<double> seconds_of(const Parts& parts, std::string_view layout) {
  constexpr double day_seconds = 86400;
  std::vector<Figure> figures = parts.date;
  if (figures.size() == 1 && parts.month == 0) {
    const auto [value, digits, after] = figures.front();
    const bool is_unix_time = digits == 10 || digits == 13;
    if (is_unix_time) return static_cast<double>(value);
    if (layout != "ymd" || digits < 4) return std::nullopt;
    if (digits == 6) figures = {{value / 100, 4, after}, {value % 100, 2, after}};
    if (digits == 8) figures = {{value / 10000, 4, after}, {value / 100 % 100, 2, after}, {value % 100, 2, after}};
  }
  const std::size_t given = figures.size() + (parts.month != 0 ? 1 : 0);
  if (figures.empty() || given > 3) return std::nullopt;
  std::int64_t year = 0, month = std::max(parts.month, 1), day = 1;
  const Figure* next = figures.data();
  for (const char field : layout) {
    if (field == 'y') {
      // Two digits are a year only at the end, with the pivot that strptime has.
      const bool is_short = next->digits == 2 && layout.back() == 'y' && (given == 3 || parts.month != 0);
      year = next->value + (!is_short ? 0 : next->value < 69 ? 2000 : 1900);
      ++next;
    } else if (field == 'm' ? parts.month == 0 && given >= 2 : given == 3) {
      (field == 'm' ? month : day) = next++->value;
    }
  }
  if (year < 1600 || year > 2200 || month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
  const std::chrono::sys_days date{std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) /
                                   static_cast<int>(day)};
  return static_cast<double>(date.time_since_epoch().count()) * day_seconds + seconds_of_day(parts);
}

Chronology chronology_as(std::span<const std::string> names, std::string_view layout) {
  using enum Chronology::Order;
  Chronology found{rising};
  double before = 0;
  for (Index i = 0; i < std::ssize(names); ++i) {
    const std::optional<Parts> parts = take_apart(names[i]);
    const std::optional<double> time = parts ? seconds_of(*parts, layout) : std::nullopt;
    if (!time) return {};
    if (i == 1 && *time < before) found.order = falling;
    const bool in_order = i == 0 || (found.order == rising ? *time > before : *time < before);
    if (!in_order && found.order != unordered) found = {unordered, i};
    before = *time;
  }
  return found;
}

}  // namespace

Chronology chronology_of(std::span<const std::string> names) {
  using enum Chronology::Order;
  Chronology best;
  if (names.size() < 2) return best;
  for (const std::string_view layout : {"ymd"sv, "mdy"sv, "dmy"sv}) {
    const Chronology found = chronology_as(names, layout);
    if (found.order == rising || found.order == falling) return found;
    // The reading that stays in order for longest is the likeliest.
    if (found.first_break > best.first_break) best = found;
  }
  return best;
}

}  // namespace corr
