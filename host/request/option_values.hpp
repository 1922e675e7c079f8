#pragma once

#include <corr/option_table.hpp>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

// Each reads the whole of one option's value, or throws a UsageError that says what was expected.
namespace corr {

const std::string& text_of(const OptionValue& value);
/// A text is split at its commas.
std::vector<std::string> items_of(const OptionValue& value);
/// The same, of at least one.
NameList names_in(const OptionValue& value);
/// A text is a path.
Data data_of(const OptionValue& value);

/// Always decimal, so that 010 is ten.
Index parse_integer(std::string_view text, Index least, Index most = std::numeric_limits<Index>::max());
double parse_number(std::string_view text);
Normalization parse_normalization(std::string_view text);
/// A number of variables, or of bases with a unit: "500bp", "250kb", "1.5Mb".
Within parse_within(std::string_view text);
/// "ledoit-wolf", or the amount.
Shrinkage parse_shrinkage(std::string_view text);
/// At least one.
std::vector<double> numbers_in(const OptionValue& value);

/// "auto", or "LO,HI".
HeatmapRange parse_heatmap_range(const OptionValue& value);

}  // namespace corr
