#pragma once

#include <cstring>

#include "math/common.hpp"

// Elementary functions for p-values, each good to a few units in the last place. Unlike the C library's they have no
// branch and no call, so a compiler can put a loop over them into vectors.
namespace corr::math {

/// c0 + c1 x + c2 x^2 + ..., by Horner's rule.
template <class... Higher>
CORR_HOST_DEVICE double polynomial([[maybe_unused]] double x, double c0, Higher... higher) {
  if constexpr (sizeof...(Higher) == 0) {
    return c0;
  } else {
    return c0 + x * polynomial(x, higher...);
  }
}

/// std::bit_cast, which device code cannot call.
template <class To, class From>
CORR_HOST_DEVICE To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

inline constexpr int fraction_bits = 52;
/// ln 2 in two parts. The first is short enough that its product with an exponent is exact.
inline constexpr double ln2_high = 0x1.62e42feep-1;
inline constexpr double ln2_low = 0x1.a39ef35793c76p-33;

/// e^-z for z >= 0, with gradual underflow.
CORR_HOST_DEVICE double exp_of_negative(double z) {
  constexpr double rounds_to_zero = 745.2;
  // Adding this rounds a small number to an integer, and leaves that integer in the lowest bits.
  constexpr double rounder = 0x1.8p52;
  // 2^k is built 2^64 too large, which keeps it a normal number, and the last multiplication underflows.
  constexpr int headroom = 64;
  const double x = z < rounds_to_zero ? -z : 0;
  const double rounded = x * (1 / (ln2_high + ln2_low)) + rounder;
  const double k = rounded - rounder;
  const double rest = (x - k * ln2_high) - k * ln2_low;
  const double taylor = polynomial(rest, 1.0, 1.0, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040,
                                   1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600);
  const auto power = same_bits<double>((same_bits<std::uint64_t>(rounded) + 1023 + headroom) << fraction_bits);
  return taylor * power * (z < rounds_to_zero ? 0x1p-64 : 0);
}

/// -ln(1 - r^2) for |r| < 1, accurate at both ends.
CORR_HOST_DEVICE double minus_log_unexplained(double r) {
  constexpr std::uint64_t bits_of_root_two = 0x3ff6a09e667f3bcd;
  const auto bits = same_bits<std::uint64_t>((1 - r) * (1 + r));
  // 1 - r^2 = m / 2^k, with m between 1 / sqrt(2) and sqrt(2). AVX2 cannot convert a 64-bit integer, so k becomes a
  // double by way of the lowest bits of 2^52.
  const std::uint64_t halvings = (bits_of_root_two - bits) >> fraction_bits;
  const double k = same_bits<double>(halvings | same_bits<std::uint64_t>(0x1p52)) - 0x1p52;
  const double below_one = k == 0 ? r * r : 1 - same_bits<double>(bits + (halvings << fraction_bits));
  // -ln m = 2 atanh(s), whose series is short since |s| < 0.172.
  const double s = below_one / (2 - below_one);
  const double series =
      polynomial(s * s, 2.0, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19);
  return k * ln2_high + (k * ln2_low + s * series);
}

/// e^(x^2) erfc(x) for x from 0 to 28, past which erfc underflows. It is exactly 1 at 0, and finite for larger x.
CORR_HOST_DEVICE double scaled_erfc(double x) {
  // With w = 1 / (x + 4), the function is w (4 + x w f(1 - 8 w)) for a smooth f. This is f's Chebyshev interpolant on
  // [-1, 0.75], which is within 4e-15 of it.
  const double w = 1 / (x + 4);
  const double f =
      polynomial(1 - 8 * w, -5.808008677999019, 3.8549112198373012, -2.3084938153064933, 1.2267861526766877,
                 -0.5650829769383032, 0.21706110252306315, -0.06429807235988025, 0.011557965211323344,
                 0.0006661428408712932, -0.0012280598068766257, 0.0003179711408591433, 3.5661735957050215e-05,
                 -4.297979122821631e-05, 5.213424492054841e-06, 4.246548420170452e-06, -1.29101024591942e-06,
                 -4.3848599918048403e-07, 1.6521431536186827e-07, 5.662858839817321e-08);
  return w * (4 + x * w * f);
}

}  // namespace corr::math
