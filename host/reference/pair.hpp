#pragma once

#include <corr/matrix.hpp>
#include <limits>

namespace corr::reference {

inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();
/// Fisher's z is taken of an r limited to this magnitude.
inline constexpr double fisher_limit = 1 - 1e-7;

/// The exact result for two rows.
struct Pair {
  double r = undefined;
  Index n = 0;
  /// What an error of r is measured against: for covariance, the product of the two standard deviations.
  double scale = 1;
  /// Kendall's score divided by its standard deviation under independence.
  double deviate = undefined;
  /// Of Student's t.
  Index degrees_lost = 2;
};

}  // namespace corr::reference
