#pragma once

#include "math/common.hpp"

namespace corr::math {

/// Fisher's z is taken of an r limited to this magnitude.
inline constexpr double fisher_limit = 1 - 1e-7;

/// What turns a finished r into the value that is stored. It is the last step of both backends' epilogues, after n and
/// p, and sees every pair once.
struct ValueMap {
  bool fisher_z = false;

  /// Whether the step can be skipped.
  [[nodiscard]] CORR_HOST_DEVICE bool is_identity() const { return !fisher_z; }

  template <class T>
  CORR_HOST_DEVICE T operator()(T r) const {
    if (!fisher_z) return r;
    return static_cast<T>(std::atanh(r > fisher_limit ? fisher_limit : r < -fisher_limit ? -fisher_limit : double{r}));
  }
};

}  // namespace corr::math
