#pragma once

#include <string>
#include <vector>

#include "source/source.hpp"

namespace corr {

/// Pairs of observations: left[i] goes with right[i].
struct Matches {
  std::vector<Index> left;
  std::vector<Index> right;
};

/// The observations that both name, in the left's order. Throws InputError if a shared name is repeated, or if fewer
/// than two are shared.
Matches match_by_name(const SourceInfo& left, const SourceInfo& right);

/// A warning for the variables, and one for the observations, if their names do not tell them apart.
std::vector<std::string> repeated_name_warnings(const SourceInfo& info);

}  // namespace corr
