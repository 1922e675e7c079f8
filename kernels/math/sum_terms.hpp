#pragma once

#include <type_traits>

#include "math/bins.hpp"
#include "math/selection.hpp"
#include "math/value_map.hpp"

namespace corr::math {

/// Fisher's z to about 1e-16, with no branch or call, so that a loop over it vectorizes.
/// 2z = ln(a / b) for a = 1 + r and b = 1 - r. Taking the nearest power of two out of that ratio leaves an atanh of at
/// most 0.21, whose series is short.
CORR_HOST_DEVICE double branchless_fisher_z(double r) {
  r = r > fisher_limit ? fisher_limit : r;
  r = r < -fisher_limit ? -fisher_limit : r;
  const double a = 1 + r;
  const double b = 1 - r;
  constexpr std::int64_t octave = std::int64_t{1} << Bins::mantissa_bits;
  const std::int64_t octaves = (key_of(a) - key_of(b) + octave / 2) >> Bins::mantissa_bits;
  const double scaled_b = value_of_key(key_of(b) + octaves * octave);
  const double s = (a - scaled_b) / (a + scaled_b);
  const double t = s * s;
  const double tail = 1.0 / 13 + t * (1.0 / 15 + t * (1.0 / 17 + t * (1.0 / 19 + t / 21)));
  const double series = 1 + t * (1.0 / 3 + t * (1.0 / 5 + t * (1.0 / 7 + t * (1.0 / 9 + t * (1.0 / 11 + t * tail)))));
  constexpr double half_ln_2 = 0.34657359027997265471;
  return static_cast<std::int32_t>(octaves) * half_ln_2 + s * series;
}

/// The same to within 1e-6, which is finer than a float32 r determines it.
CORR_HOST_DEVICE float branchless_fisher_z(float r) {
  const float above = 1 + std::fabs(r);
  constexpr auto least = static_cast<float>(1 - fisher_limit);
  const float below = 1 - std::fabs(r) > least ? 1 - std::fabs(r) : least;
#ifdef __CUDA_ARCH__
  return copysignf(__logf(__fdividef(above, below)) / 2, r);
#else
  constexpr int mantissa_bits = 23;
  constexpr std::int32_t octave = 1 << mantissa_bits;
  const std::int32_t octaves =
      (same_bits<std::int32_t>(above) - same_bits<std::int32_t>(below) + octave / 2) >> mantissa_bits;
  const auto scaled = same_bits<float>(same_bits<std::int32_t>(below) + octaves * octave);
  const float s = (above - scaled) / (above + scaled);
  const float t = s * s;
  const float series = 1 + t * (1.0F / 3 + t * (1.0F / 5 + t * (1.0F / 7 + t * (1.0F / 9))));
  constexpr float half_ln_2 = 0.34657359F;
  return std::copysign(static_cast<float>(octaves) * half_ln_2 + s * series, r);
#endif
}

/// Of a base from 0 to 1.
template <class T>
CORR_HOST_DEVICE T any_power(T base, double exponent) {
#ifdef __CUDA_ARCH__
  // Two instructions, where pow() would be hundreds in each of a kernel's unrolled cells.
  if constexpr (sizeof(T) == 4) return __powf(base, static_cast<float>(exponent));
#endif
  return static_cast<T>(std::pow(double{base}, exponent));
}

/// What a pair adds to a sum over a variable's partners. A new kind of sum is one case here.
struct SumTerm {
  enum class Kind { one, passes, strength, value, fisher_z, square, whole_power, power, count };

  Kind kind = Kind::one;
  /// Tells apart the terms of one kind, such as several powers of the value.
  double parameter = 0;

  /// `floor` is the filter's. A NaN pair adds nothing.
  template <class T>
  CORR_HOST_DEVICE T operator()(T value, const Filter& filter, T floor) const {
    const bool present = !std::isnan(value);
    const T r = present ? value : 0;
    const T strength = filter.strength(value);
    switch (kind) {
      case Kind::one:
        return present ? 1 : 0;
      case Kind::passes:
        return strength >= floor ? 1 : 0;
      case Kind::strength:
        return strength >= floor ? strength : 0;
      case Kind::fisher_z:
        return branchless_fisher_z(r);
      case Kind::square:
        return r * r;
      case Kind::whole_power:
        return whole_power(r, static_cast<int>(parameter));
      case Kind::power:
        return any_power(r, parameter);
      default:
        return r;
    }
  }

  bool operator==(const SumTerm&) const = default;
};

/// Calls visit(std::integral_constant of the kind), so that a loop is compiled for each kind, without the switch.
template <int Tried = 0, class Visit>
CORR_HOST_DEVICE void with_constant(SumTerm::Kind kind, Visit visit) {
  if constexpr (Tried < static_cast<int>(SumTerm::Kind::count)) {
    constexpr auto tried = static_cast<SumTerm::Kind>(Tried);
    kind == tried ? visit(std::integral_constant<SumTerm::Kind, tried>{}) : with_constant<Tried + 1>(kind, visit);
  }
}

}  // namespace corr::math
