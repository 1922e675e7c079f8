#pragma once

#include "math/common.hpp"

namespace corr::math {

/// In the order of corr::Transform.
enum class Transform { log2p1, diff, returns, log_returns, none };

/// How far back the value lies that each is compared with.
CORR_HOST_DEVICE constexpr int lag_of(Transform transform) {
  return transform == Transform::log2p1 || transform == Transform::none ? 0 : 1;
}

/// Finite values give a finite one, or else they are outside the transform's domain.
CORR_HOST_DEVICE double transformed(Transform transform, double before, double value) {
  constexpr double log2_of_e = 1.442695040888963407359924681001892137;
  if (transform == Transform::none) return value;
  if (transform == Transform::log2p1) return value == 0 ? value : std::log1p(value) * log2_of_e;
  if (transform == Transform::diff) return value - before;
  // From a negative base a rise would come out as a loss.
  if (before <= 0) return not_a_number;
  // Subtracting first keeps the digits of a small change.
  const double change = (value - before) / before;
  if (transform == Transform::returns) return change;
  if (value <= 0) return not_a_number;
  if (std::fabs(change) < 0.5) return std::log1p(change);
  // Dividing first keeps equal ratios equal, for the ranks.
  const double ratio = value / before;
  return ratio > 1e-300 && ratio < 1e300 ? std::log(ratio) : std::log(value) - std::log(before);
}

}  // namespace corr::math
