#pragma once

#include "math/common.hpp"

namespace corr::math {

/// One positive weight for each observation, the largest being 1. Without arrays, all observations count alike.
struct Weights {
  /// Old ones underflow to 0 under a short half-life.
  const double* values = nullptr;
  const double* roots = nullptr;
  /// Their logarithms to base 2, which do not underflow.
  const double* logs = nullptr;

  [[nodiscard]] CORR_HOST_DEVICE bool given() const { return values != nullptr; }
  CORR_HOST_DEVICE double operator[](Index k) const { return given() ? values[k] : 1; }

  /// As a share of the weight of `heaviest`, for a set of observations that are all old.
  [[nodiscard]] CORR_HOST_DEVICE double relative(Index k, Index heaviest) const {
    if (!given()) return 1;
    return values[heaviest] > 0x1p-200 ? values[k] / values[heaviest] : std::exp2(logs[k] - logs[heaviest]);
  }
};

}  // namespace corr::math
