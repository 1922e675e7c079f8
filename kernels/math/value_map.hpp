#pragma once

#include "math/common.hpp"

namespace corr::math {

/// Fisher's z is taken of an r limited to this magnitude.
inline constexpr double fisher_limit = 1 - 1e-7;

/// Whether whole_power() can take it.
CORR_HOST_DEVICE bool is_small_whole(double exponent) { return exponent < 32 && exponent == std::floor(exponent); }

/// By squaring, with no branch or call, so that a loop over it vectorizes.
template <class T>
CORR_HOST_DEVICE T whole_power(T base, int exponent) {
  T result = 1;
  for (int bit = 1; bit < 32; bit *= 2) {
    result *= (exponent & bit) != 0 ? base : 1;
    // Squares that are not needed would often be subnormal, which is slow.
    base *= exponent >= 2 * bit ? base : 1;
  }
  return result;
}

/// What turns a finished r into the value that is stored: shrinkage, then adjacency, then distance or Fisher's z. It
/// is the last step of both backends' epilogues, after n and p, and sees every pair once.
struct ValueMap {
  /// What an adjacency raises to its power: |r|, the same with r's sign put back, (1 + r) / 2, or max(r, 0).
  enum class Base { none, magnitude, signed_magnitude, shifted, positive };

  bool fisher_z = false;
  /// Shrinkage keeps this share of each value, and adds `lift` to the diagonal.
  double kept = 1;
  double lift = 0;
  Base base = Base::none;
  double power = 1;
  bool distance = false;

  /// Whether the step can be skipped.
  [[nodiscard]] CORR_HOST_DEVICE bool is_identity() const {
    return !fisher_z && kept == 1 && base == Base::none && !distance;
  }
  /// Whether arithmetic_only() gives the values off the diagonal.
  [[nodiscard]] CORR_HOST_DEVICE bool is_arithmetic() const { return !fisher_z && is_small_whole(power); }

  [[nodiscard]] CORR_HOST_DEVICE double arithmetic_only(double r) const {
    return finish(r, whole_power(base_of(kept * r), static_cast<int>(power)));
  }

  template <class T>
  CORR_HOST_DEVICE T operator()(T r, bool on_diagonal = false) const {
    if (is_identity()) return r;
    if (!on_diagonal && is_arithmetic()) return static_cast<T>(arithmetic_only(r));
    double value = kept * r + (on_diagonal ? lift : 0);
    if (base != Base::none) value = on_diagonal ? 1 : std::pow(base_of(value), power);
    if (!fisher_z) return static_cast<T>(finish(r, value));
    return static_cast<T>(std::atanh(value > fisher_limit    ? fisher_limit
                                     : value < -fisher_limit ? -fisher_limit
                                                             : value));
  }

 private:
  [[nodiscard]] CORR_HOST_DEVICE double base_of(double r) const {
    const double of_negative = base == Base::none ? r : base == Base::positive ? 0 : -r;
    return base == Base::shifted ? (1 + r) / 2 : r < 0 ? of_negative : r;
  }

  [[nodiscard]] CORR_HOST_DEVICE double finish(double r, double value) const {
    value = ((base == Base::signed_magnitude) & (r < 0)) ? -value : value;
    return distance ? 1 - value : value;
  }
};

}  // namespace corr::math
