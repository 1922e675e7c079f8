#pragma once

#include <corr/matrix.hpp>
#include <span>

#include "math/bins.hpp"

// The arithmetic of a false discovery rate, apart from the passes that feed it. `family` counts all pairs tested.
namespace corr {

math::Bins bins_of_p_values();

struct FdrBracket {
  double most_p = -1;
  /// At least as many as pass a filter by most_p.
  Index pairs = 0;
};

/// From a count for each of those bins.
FdrBracket bracket_fdr(std::span<const Index> counts, Index family, double level);

/// Writes a q-value for each of the family's smallest p-values.
void write_q_values(std::span<const double> ascending_p, Index family, double* q);

}  // namespace corr
