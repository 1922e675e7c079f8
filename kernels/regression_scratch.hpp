#pragma once

#include "math/residuals.hpp"

namespace corr::kernels {

/// What the kernels of regress_rows work in.
struct RegressionScratch {
  /// How many rows with gaps a thread block fits at once.
  static constexpr int fits_in_block = 8;

  /// One for each row of the panel.
  math::OwnValues* owns = nullptr;
  /// For each row, one for each column of the basis.
  double* coefficients = nullptr;
  /// The room of an OwnFit for each of the fits of `fit_blocks` blocks.
  double* fits = nullptr;
  Index fit_blocks = 0;
};

}  // namespace corr::kernels
