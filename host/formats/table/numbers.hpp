#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace corr::table {

struct Notation {
  char decimal = '.';
  /// Whether the other one of point and comma may separate thousands.
  bool thousands = false;
  /// No number has shown the decimal mark yet, so one with two readings, such as 1,200, is refused.
  bool assumed = false;
};

/// The whole text as a finite number, correctly rounded.
std::optional<double> parse_number(std::string_view text, Notation notation);

/// The same, in whichever notation fits, for looking at a table before its notation is known.
std::optional<double> parse_any_number(std::string_view text);

/// A number as a spreadsheet shows it: plain, or with a currency sign, a percent sign, or K, M or B. 5% is 0.05.
std::optional<double> parse_amount(std::string_view text, Notation notation);
std::optional<double> parse_any_amount(std::string_view text);

/// The fast way for the common case: reads a plain number at `text`, which must be followed by a line end before
/// `end`, and returns where it stops. Null if there is none, though parse_number() may still find one.
const char* scan_number(const char* text, const char* end, char decimal, double& value);

/// The spellings of a missing value: the usual ones and the user's, in any letter case.
class MissingValues {
 public:
  explicit MissingValues(const std::vector<std::string>& more = {});

  [[nodiscard]] bool has_text(std::string_view text) const;
  /// So that -999 also stands for -999.0.
  [[nodiscard]] const std::vector<double>& numbers() const { return numbers_; }

 private:
  std::vector<std::string> more_;
  std::vector<double> numbers_;
};

}  // namespace corr::table
