#pragma once

#include <corr/preparation.hpp>
#include <span>
#include <string>
#include <vector>

#include "math/tally.hpp"

namespace corr {

/// What one filter took away.
struct FilterEffect {
  std::string option;
  Index dropped;
  /// Follows "dropped 3 variables".
  std::string reason;
};

struct FilteredVariables {
  std::vector<Index> kept;
  /// Up to the filter that leaves nothing, if one does.
  std::vector<FilterEffect> effects;
};

/// `nonzero` counts each variable's values as read, and `scatters` are of the transformed ones. Each may be empty if
/// no filter needs it.
FilteredVariables filter_variables(const Preparation& preparation, Index variables, std::span<const Index> nonzero,
                                   std::span<const math::Scatter> scatters);

}  // namespace corr
