#pragma once

#include "math/residuals.hpp"

namespace corr::kernels {

/// What the thread blocks of regress_rows work in.
struct RegressionScratch {
  /// A block takes so many rows at once, which then share each load of the basis.
  static constexpr int rows_in_block = 8;

  double* data = nullptr;
  Index blocks = 0;

  /// Each row has its coefficients, and then the room of its OwnFit.
  CORR_HOST_DEVICE static Index doubles_per_row(const math::Basis& basis) { return basis.count + basis.fit_scratch(); }
};

}  // namespace corr::kernels
