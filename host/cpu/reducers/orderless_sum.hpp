#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

namespace corr::cpu {

/// A sum of doubles whose bits do not depend on the order of its terms (after Demmel and Nguyen).
///
/// The binary places are cut into digits of 32 bits, at fixed positions. Each digit of the terms is added up as an
/// integer, without carries. Only the three highest digits that any term has are kept, so what is dropped of a term
/// is the same in any order, and under 2^-64 of the largest. It takes fewer than 2^31 terms.
class OrderlessSum {
 public:
  void add(double term) {
    constexpr int stored_bits = 52;
    const auto bits = std::bit_cast<std::uint64_t>(term);
    const int exponent = static_cast<int>(bits >> stored_bits & 0x7ff);
    const std::uint64_t mantissa = (bits & ((1ULL << stored_bits) - 1)) | (exponent > 0 ? 1ULL << stored_bits : 0);
    // Places are counted from the lowest of a subnormal double.
    const int lowest_place = std::max(exponent - 1, 0);
    raise_to((lowest_place + stored_bits) / digit_bits);
    for (int digit = 0; digit < kept_digits; ++digit) {
      const int shift = (top_ - digit) * digit_bits - lowest_place;
      if (shift > stored_bits || shift <= -digit_bits) continue;
      const std::int64_t part = static_cast<std::uint32_t>(shift >= 0 ? mantissa >> shift : mantissa << -shift);
      digits_[digit] += term < 0 ? -part : part;
    }
  }

  [[nodiscard]] double value() const {
    constexpr int least_exponent = -1074;
    __extension__ __int128 total = 0;
    for (const std::int64_t digit : digits_) total = total * (std::int64_t{1} << digit_bits) + digit;
    return std::ldexp(static_cast<double>(total), (top_ - (kept_digits - 1)) * digit_bits + least_exponent);
  }

 private:
  static constexpr int digit_bits = 32;
  static constexpr int kept_digits = 3;

  void raise_to(int top) {
    for (int step = 0; step < std::min(top - top_, kept_digits); ++step) digits_ = {0, digits_[0], digits_[1]};
    top_ = std::max(top_, top);
  }

  /// The highest first.
  std::array<std::int64_t, kept_digits> digits_{};
  int top_ = 0;
};

}  // namespace corr::cpu
