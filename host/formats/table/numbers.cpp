#include "formats/table/numbers.hpp"

#include <array>
#include <charconv>
#include <corr/matrix.hpp>
#include <cstdint>

#include "formats/table/words.hpp"

namespace corr::table {
namespace {

using namespace std::string_view_literals;

/// A lone dash is not here: in accounts it means zero.
constexpr std::array usual_missing{""sv,     "na"sv,   "nan"sv,     "n/a"sv, "null"sv, "none"sv,     "#n/a"sv, "#na"sv,
                                   "<na>"sv, "n.a."sv, "missing"sv, "."sv,   "?"sv,    "#n/a n/a"sv, "\\n"sv};
/// What C libraries print for values that are not finite, after a sign.
constexpr std::array not_finite{"nan"sv, "inf"sv, "infinity"sv, "nan(ind)"sv, "1.#ind"sv, "1.#qnan"sv, "1.#inf"sv};

constexpr std::string_view typographic_minus = "\xE2\x88\x92";
/// No-break space, narrow no-break space and the two apostrophes, which are never a decimal mark.
constexpr std::array plain_group_marks{"\xC2\xA0"sv, "\xE2\x80\xAF"sv, "'"sv, "\xE2\x80\x99"sv};

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// True for a minus.
bool take_sign(std::string_view& text) {
  return !take(text, "+") && (take(text, "-") || take(text, typographic_minus));
}

std::size_t take_digits(std::string_view& text, std::string& out) {
  const std::size_t count = std::find_if_not(text.begin(), text.end(), is_digit) - text.begin();
  out += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

bool take_group_mark(std::string_view& text, Notation notation) {
  if (notation.thousands && take(text, notation.decimal == '.' ? "," : ".")) return true;
  return std::any_of(plain_group_marks.begin(), plain_group_marks.end(),
                     [&](std::string_view mark) { return take(text, mark); });
}

/// Of a number out of float64's range, written as digits, a point, digits and perhaps an exponent.
bool is_tiny(std::string_view plain) {
  const std::size_t e = std::min(plain.find('e'), plain.size());
  const Index magnitude = static_cast<Index>(plain.find('.')) - static_cast<Index>(plain.find_first_of("123456789"));
  int exponent = 0;
  if (e < plain.size() && std::from_chars(&plain[e + 1], plain.end(), exponent).ec != std::errc()) {
    return plain[e + 1] == '-';
  }
  return magnitude + exponent < 0;
}

/// `exponent` is what a suffix such as K stands for. As part of the text, it leaves the result correctly rounded.
std::optional<double> parse_scaled(std::string_view text, Notation notation, std::string_view exponent) {
  // "1." is a number, but "1," is a field and its delimiter.
  if (text.ends_with(',')) return std::nullopt;
  const bool negative = take_sign(text);
  std::string plain;
  const std::size_t leading = take_digits(text, plain);
  if (leading >= 1 && leading <= 3 && plain[0] != '0') {
    while (take_group_mark(text, notation)) {
      if (take_digits(text, plain) != 3) return std::nullopt;
    }
  }
  plain += '.';
  const std::size_t decimals = take(text, {&notation.decimal, 1}) ? take_digits(text, plain) : 0;
  if (leading + decimals == 0) return std::nullopt;
  plain += exponent;
  if (exponent.empty() && (take(text, "e") || take(text, "E"))) {
    plain += take_sign(text) ? "e-" : "e";
    if (take_digits(text, plain) == 0) return std::nullopt;
  }
  if (!text.empty()) return std::nullopt;
  double value = 0;
  if (std::from_chars(plain.data(), plain.data() + plain.size(), value).ec != std::errc() && !is_tiny(plain)) {
    return std::nullopt;
  }
  return negative ? -value : value;
}

/// Every currency sign holds a $ or a byte outside ASCII.
bool is_unit_byte(char c) {
  return c == '$' || c == '%' || c == 'k' || c == 'K' || c == 'M' || c == 'B' || static_cast<unsigned char>(c) > 0x7F;
}

bool take_currency(std::string_view& text) {
  // The last three are the euro, the pound and the yen as Excel saves them on Windows.
  constexpr std::array signs{"US$"sv, "R$"sv,  "CA$"sv, "C$"sv,  "AU$"sv,  "A$"sv,   "NZ$"sv, "HK$"sv,
                             "S$"sv,  "NT$"sv, "MX$"sv, "$"sv,   "€"sv,    "£"sv,    "CN¥"sv, "¥"sv,
                             "￥"sv,  "₹"sv,   "₩"sv,   "₽"sv, "₺"sv,    "₪"sv,    "₫"sv,   "₱"sv,
                             "₦"sv,   "₴"sv,   "฿"sv,   "₿"sv, "\x80"sv, "\xA3"sv, "\xA5"sv};
  for (const std::string_view sign : signs) {
    if (!take(text, sign)) {
      if (!text.ends_with(sign)) continue;
      text.remove_suffix(sign.size());
    }
    text = trimmed(text);
    return true;
  }
  return false;
}

/// The exponent that a last %, K, M or B stands for.
std::string_view take_scale(std::string_view& text) {
  constexpr std::string_view suffixes = "%kKMB";
  constexpr std::array exponents{"e-2"sv, "e3"sv, "e3"sv, "e6"sv, "e9"sv};
  const std::size_t found = text.empty() ? std::string_view::npos : suffixes.find(text.back());
  if (found == std::string_view::npos) return {};
  text.remove_suffix(1);
  // After a space, a letter is a unit: kelvins, or moles per litre.
  if (found == 0) text = trimmed(text);
  return exponents[found];
}

}  // namespace

std::optional<double> parse_number(std::string_view text, Notation notation) {
  return parse_scaled(text, notation, {});
}

std::optional<double> parse_amount(std::string_view text, Notation notation) {
  if (const std::optional<double> plain = parse_number(text, notation)) return plain;
  // Names, and whole lines while the delimiter is sought, come here too, and should cost little.
  constexpr std::size_t longest_amount = 48;
  if (text.empty() || text.size() > longest_amount || std::none_of(text.begin(), text.end(), is_unit_byte))
    return std::nullopt;
  const bool minus = take_sign(text);
  bool currency = take_currency(text);
  // Accounts put losses in brackets. Around a bare number they are as likely to mark a standard error.
  const bool brackets = text.ends_with(')') && take(text, "(");
  if (brackets) text.remove_suffix(1);
  currency = currency || take_currency(text);
  const std::string_view exponent = take_scale(text);
  if (!currency && exponent.empty()) return std::nullopt;
  const std::optional<double> value = parse_scaled(text, notation, exponent);
  if (!value || !(minus || brackets)) return value;
  return *value < 0 || (minus && brackets) ? std::nullopt : std::optional(-*value);
}

std::optional<double> parse_any_amount(std::string_view text) {
  const std::optional<double> value = parse_amount(text, {'.', true});
  return value ? value : parse_amount(text, {',', true});
}

std::optional<double> parse_any_number(std::string_view text) {
  const std::optional<double> value = parse_number(text, {'.', true});
  return value ? value : parse_number(text, {',', true});
}

const char* scan_number(const char* text, const char* end, char decimal, double& value) {
  static constexpr std::array powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  static constexpr std::array signs{1.0, -1.0};
  const int negative = *text == '-' ? 1 : 0;
  const char* const first = text + negative;
  const char* next = first;
  std::uint64_t digits = 0;
  for (; is_digit(*next); ++next) digits = digits * 10 + (*next - '0');
  if (next == first) return nullptr;
  const char* const point = next;
  if (*next == decimal && is_digit(next[1])) {
    for (++next; is_digit(*next) && next - first <= std::ssize(powers); ++next) digits = digits * 10 + (*next - '0');
  }
  // Up to 15 digits and their power of ten are both exact in float64, so one division rounds correctly.
  if (next - first < std::ssize(powers) && to_lower(*next) != 'e') {
    const Index decimals = next == point ? 0 : next - point - 1;
    value = signs[negative] * static_cast<double>(static_cast<Index>(digits)) / powers[decimals];
    return next;
  }
  if (decimal != '.') return nullptr;
  const std::from_chars_result result = std::from_chars(text, end, value);
  return result.ec == std::errc() ? result.ptr : nullptr;
}

MissingValues::MissingValues(const std::vector<std::string>& more) {
  for (const std::string& spelling : more) {
    more_.emplace_back(trimmed(spelling));
    if (const std::optional<double> number = parse_number(more_.back(), {})) numbers_.push_back(*number);
  }
}

bool MissingValues::has_text(std::string_view text) const {
  if (is_one_of(text, usual_missing) || is_one_of(text, more_)) return true;
  take_sign(text);
  return is_one_of(text, not_finite);
}

}  // namespace corr::table
