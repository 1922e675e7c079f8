#pragma once

#include "math/value_map.hpp"

namespace corr::math {

/// How the members' values of one pair become their mean. Terms that are NaN are left out, and the rest added in
/// float64.
struct MeanRule {
  /// Whether Fisher's z is averaged, and not r.
  bool of_z = false;
  /// Whether the result is z, and not r.
  bool as_z = false;
  /// False for covariance.
  bool unit_diagonal = true;

  [[nodiscard]] CORR_HOST_DEVICE double term(double r) const { return ValueMap{.fisher_z = of_z}(r); }

  /// A float32 r repays no more than a float32 logarithm. Its limit is put on 1 - |r|, since no float is 1 - 1e-7.
  [[nodiscard]] CORR_HOST_DEVICE float term(float r) const {
    if (!of_z) return r;
    const float size = std::fabs(r);
    return std::copysign(0.5F * std::log((1 + size) / std::fmax(1 - size, 1e-7F)), r);
  }

  template <class T>
  CORR_HOST_DEVICE T mean(double sum, int count, bool same_row) const {
    if (count == 0) return static_cast<T>(not_a_number);
    const ValueMap result{.fisher_z = as_z};
    if (same_row && unit_diagonal) return static_cast<T>(result(1.0));
    const double average = sum / count;
    if (!of_z) return static_cast<T>(result(average));
    return as_z ? static_cast<T>(average) : std::tanh(static_cast<T>(average));
  }
};

}  // namespace corr::math
