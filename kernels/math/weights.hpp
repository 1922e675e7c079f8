#pragma once

#include "math/common.hpp"

namespace corr::math {

/// One positive weight for each observation, the largest being 1. Without arrays, all observations count alike.
struct Weights {
  /// Weights below 2 to this power are faint: their products with squares may underflow.
  static constexpr double faint_log = -200;

  /// Old ones underflow to 0 under a short half-life.
  const double* values = nullptr;
  const double* roots = nullptr;
  /// Their logarithms to base 2, which do not underflow.
  const double* logs = nullptr;

  [[nodiscard]] CORR_HOST_DEVICE bool given() const { return values != nullptr; }
  CORR_HOST_DEVICE double operator[](Index k) const { return given() ? values[k] : 1; }
  [[nodiscard]] CORR_HOST_DEVICE double log(Index k) const { return given() ? logs[k] : 0; }

  /// Within a set of observations whose largest log() is `top`. If all of them are faint, they are scaled up.
  [[nodiscard]] CORR_HOST_DEVICE double among(Index k, double top) const {
    return top < faint_log ? std::exp2(logs[k] - top) : (*this)[k];
  }
};

/// Weights that are known at compile time not to be given, and so cost nothing.
struct EqualWeights {
  CORR_HOST_DEVICE static constexpr bool given() { return false; }
  CORR_HOST_DEVICE constexpr double operator[](Index /*k*/) const { return 1; }
  CORR_HOST_DEVICE static constexpr double log(Index /*k*/) { return 0; }
  CORR_HOST_DEVICE static constexpr double among(Index /*k*/, double /*top*/) { return 1; }
};

}  // namespace corr::math
