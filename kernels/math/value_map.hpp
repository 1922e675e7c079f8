#pragma once

#include "math/common.hpp"

namespace corr::math {

/// Fisher's z is taken of an r limited to this magnitude.
inline constexpr double fisher_limit = 1 - 1e-7;

/// Whether whole_power() can take it.
CORR_HOST_DEVICE bool is_small_whole(double exponent) { return exponent < 32 && exponent == std::floor(exponent); }

/// `value` or 1, exactly. It is a product and a sum, because g++ does not vectorize a choice that is the same for all
/// of a loop's values.
template <class T>
CORR_HOST_DEVICE T value_or_one(bool chosen, T value) {
  const auto weight = static_cast<T>(static_cast<int>(chosen));
  return value * weight + (1 - weight);
}

/// By squaring, with no branch, loop or call, so that a loop over it vectorizes.
template <int Bit = 1, class T>
CORR_HOST_DEVICE T whole_power(T base, int exponent) {
  const T factor = value_or_one((exponent & Bit) != 0, base);
  if constexpr (Bit < 16) {
    // Squares that are not needed would often be subnormal, which is slow.
    return factor * whole_power<2 * Bit>(base * value_or_one(exponent >= 2 * Bit, base), exponent);
  } else {
    return factor;
  }
}

/// A ValueMap whose choices have become numbers, so that a loop over it vectorizes.
struct ArithmeticMap {
  /// The base is a sum of 1, r and |r|.
  double of_one;
  double of_r;
  double of_magnitude;
  int exponent;
  /// The value is `offset` plus the power, times a factor that goes by the sign of r.
  double offset;
  double if_positive;
  double if_negative;

  [[nodiscard]] CORR_HOST_DEVICE double base_of(double r) const {
    return of_one + (of_r + std::copysign(of_magnitude, r)) * r;
  }
  [[nodiscard]] CORR_HOST_DEVICE double finish(double r, double power) const {
    return offset + (r < 0 ? if_negative : if_positive) * power;
  }
  CORR_HOST_DEVICE double operator()(double r) const { return finish(r, whole_power(base_of(r), exponent)); }
};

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
  /// Whether arithmetic() gives the values off the diagonal.
  [[nodiscard]] CORR_HOST_DEVICE bool is_arithmetic() const { return !fisher_z && is_small_whole(power); }

  [[nodiscard]] CORR_HOST_DEVICE ArithmeticMap arithmetic() const {
    const bool halves = base == Base::shifted || base == Base::positive;
    const bool of_magnitude = base == Base::magnitude || base == Base::signed_magnitude;
    return {.of_one = base == Base::shifted ? 0.5 : 0,
            .of_r = kept * (halves         ? 0.5
                            : of_magnitude ? 0
                                           : 1),
            .of_magnitude = kept * (base == Base::positive ? 0.5
                                    : of_magnitude         ? 1
                                                           : 0),
            .exponent = is_small_whole(power) ? static_cast<int>(power) : 1,
            .offset = distance ? 1.0 : 0.0,
            .if_positive = distance ? -1.0 : 1.0,
            .if_negative = distance != (base == Base::signed_magnitude) ? -1.0 : 1.0};
  }

  template <class T>
  CORR_HOST_DEVICE T operator()(T r, bool on_diagonal = false) const {
    if (is_identity()) return r;
    const ArithmeticMap steps = arithmetic();
    if (!on_diagonal && is_arithmetic()) return static_cast<T>(steps(r));
    double value = kept * r + (on_diagonal ? lift : 0);
    if (base != Base::none) value = on_diagonal ? 1 : std::pow(steps.base_of(r), power);
    if (!fisher_z) return static_cast<T>(steps.finish(r, value));
    return static_cast<T>(std::atanh(value > fisher_limit    ? fisher_limit
                                     : value < -fisher_limit ? -fisher_limit
                                                             : value));
  }
};

}  // namespace corr::math
