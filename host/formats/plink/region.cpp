#include "formats/plink/region.hpp"

#include <fmt/core.h>

#include <array>
#include <corr/error.hpp>

#include "core/text.hpp"
#include "formats/reading/text_lines.hpp"

namespace corr {
namespace {

/// PLINK takes chr7 for 7 and writes X as 23, so a region is often spelled otherwise than its file.
std::string plain_chromosome(std::string_view name) {
  using Alias = std::pair<std::string_view, std::string_view>;
  constexpr std::array<Alias, 5> aliases{{{"x", "23"}, {"y", "24"}, {"xy", "25"}, {"mt", "26"}, {"m", "26"}}};
  std::string plain = lower_case(name);
  if (plain.starts_with("chr")) plain.erase(0, 3);
  for (const auto& [letters, number] : aliases) {
    if (plain == letters) return std::string(number);
  }
  return plain;
}

/// Genome browsers put commas between the thousands.
std::optional<Index> position_in(std::string_view text) {
  std::string digits(text);
  std::erase(digits, ',');
  return whole_number(digits);
}

}  // namespace

Region::Region(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  chromosome_ = plain_chromosome(text.substr(0, colon));
  bool sound = !chromosome_.empty();
  if (colon != std::string_view::npos) {
    const std::string_view ends = text.substr(colon + 1);
    const std::size_t dash = ends.find('-');
    from_ = position_in(ends.substr(0, dash)).value_or(-1);
    to_ = dash == std::string_view::npos ? -1 : position_in(ends.substr(dash + 1)).value_or(-1);
    sound &= 0 <= from_ && from_ <= to_;
  }
  if (sound) return;
  throw UsageError(fmt::format("{} is no region; write CHR or CHR:FROM-TO in bases, as in 22:16000000-17000000",
                               quoted_excerpt(text)));
}

bool Region::contains(const Locus& locus) const {
  return from_ <= locus.position && locus.position <= to_ && plain_chromosome(locus.chromosome) == chromosome_;
}

}  // namespace corr
