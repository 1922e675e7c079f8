#pragma once

#include <cstring>

#include "math/common.hpp"

namespace corr::math {

/// An integer that is ordered as the doubles are, and in which neighbouring doubles differ by 1.
CORR_HOST_DEVICE std::int64_t key_of(double value) {
  std::int64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits < 0 ? -(bits & INT64_MAX) : bits;
}

CORR_HOST_DEVICE double value_of_key(std::int64_t key) {
  const std::int64_t bits = key < 0 ? -key : key;
  double magnitude = 0;
  std::memcpy(&magnitude, &bits, sizeof bits);
  return key < 0 ? -magnitude : magnitude;
}

/// The bins of a histogram, each 2^shift keys wide: a double's exponent and the leading bits of its mantissa say where
/// it goes, without any rounding. The first and the last bin also take all that lies beyond them.
struct Bins {
  static constexpr int count = 4096;
  static constexpr int mantissa_bits = 52;

  int shift = 0;
  /// The first bin's keys, shifted.
  std::int64_t first = 0;

  /// 2^bits bins in each octave, with 1 in the last but one.
  static Bins up_to_one(int bits) {
    const int shift = mantissa_bits - bits;
    return {shift, (key_of(1) >> shift) - (count - 2)};
  }

  [[nodiscard]] CORR_HOST_DEVICE int of(double value) const {
    const std::int64_t place = key_of(value) >> shift;
    return place <= first ? 0 : place >= first + count ? count - 1 : static_cast<int>(place - first);
  }

  /// The least value of a bin; for `count`, infinity.
  [[nodiscard]] double start(int bin) const {
    const std::int64_t place = first + bin;
    if (bin == count || place >= key_of(infinity) >> shift) return infinity;
    return bin == 0 ? -infinity : value_of_key(place << shift);
  }
};

}  // namespace corr::math
