#pragma once

#include <algorithm>
#include <cmath>
#include <corr/options.hpp>

#include "reference/significance.hpp"

namespace corr::reference {

/// What a selection orders by. It is negative for a pair of the wrong sign.
inline double strength_of(double r, Sign sign) {
  return sign == Sign::both ? std::abs(r) : sign == Sign::negative ? -r : r;
}

/// The strengths that a result within `tolerance` of the pair's r may have.
inline Interval strength_bounds(const Pair& pair, Sign sign, double tolerance) {
  const double strength = strength_of(pair.r, sign);
  const double least = strength - tolerance * pair.scale;
  return {sign == Sign::both ? std::max(least, 0.0) : least, strength + tolerance * pair.scale};
}

/// Whether a pair of this strength has the sign and reaches the threshold. False for NaN.
inline bool is_strong_enough(double strength, const Selection& selection) {
  const bool has_sign = selection.sign == Sign::both || selection.sign == Sign::signed_r || strength > 0;
  return has_sign && strength >= selection.threshold.value_or(-HUGE_VAL);
}

}  // namespace corr::reference
