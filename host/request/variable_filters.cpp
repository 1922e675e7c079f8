#include "request/variable_filters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/text.hpp>
#include <functional>

#include "source/subset.hpp"

namespace corr {
namespace {

/// Variances that differ only by the rounding of their sums are ties, which go to the earlier variable.
void keep_most_varying(std::vector<Index>& kept, Index count, std::span<const math::Scatter> scatters) {
  constexpr double rounding = 1e-12;
  if (count >= std::ssize(kept)) return;
  std::vector<double> variances;
  variances.reserve(kept.size());
  for (const Index variable : kept) variances.push_back(scatters[variable].variance());
  std::ranges::nth_element(variances, variances.begin() + count - 1, std::greater{});
  const double cut = variances[count - 1];
  const double low = cut * (cut > 0 ? 1 - rounding : 1);
  const double high = cut * (cut > 0 ? 1 + rounding : 1);
  Index ties_to_keep = count - std::ranges::count_if(variances, [high](double variance) { return variance > high; });
  std::vector<Index> most_varying;
  for (const Index variable : kept) {
    const double variance = scatters[variable].variance();
    if (variance > high || (variance >= low && ties_to_keep-- > 0)) most_varying.push_back(variable);
  }
  kept = std::move(most_varying);
}

}  // namespace

FilteredVariables filter_variables(const Preparation& preparation, Index variables, std::span<const Index> nonzero,
                                   std::span<const math::Scatter> scatters) {
  FilteredVariables result{indices_of({0, variables}), {}};
  std::vector<Index>& kept = result.kept;
  if (const auto least = preparation.min_nonzero) {
    const auto dropped = std::erase_if(kept, [&](Index variable) { return nonzero[variable] < *least; });
    result.effects.push_back(
        {"min_nonzero", static_cast<Index>(dropped), fmt::format("with under {}", counted(*least, "nonzero value"))});
  }
  if (const auto most = preparation.max_missing; most && !kept.empty()) {
    const auto dropped = std::erase_if(kept, [&](Index variable) {
      const math::Scatter& scatter = scatters[variable];
      return static_cast<double>(scatter.gaps) / (scatter.gaps + scatter.present) > *most;
    });
    result.effects.push_back(
        {"max_missing", static_cast<Index>(dropped), fmt::format("with over {:g}% missing", 100 * *most)});
  }
  if (const auto count = preparation.top_variance; count && !kept.empty()) {
    const Index before = std::ssize(kept);
    keep_most_varying(kept, *count, scatters);
    result.effects.push_back({"top_variance", before - std::ssize(kept), "of low variance"});
  }
  return result;
}

}  // namespace corr
