#pragma once

#include <span>
#include <vector>

#include "math/residuals.hpp"

namespace corr {

/// Regressors, each with a finite value for every observation.
using Regressors = std::vector<std::vector<double>>;

/// Polynomials of degree 1 to `degree` in the positions. They span the same as powers, and are far from collinear.
Regressors trends(std::span<const Index> positions, Index degree);

/// Columns that are orthonormal under the weights, and span a constant and the regressors. The constant comes first.
/// However nearly collinear the regressors are, each column lies in their span to within its own rounding.
class RegressionBasis {
 public:
  RegressionBasis(Regressors regressors, Index observations, math::Weights weights);

  /// Beyond the constant.
  [[nodiscard]] Index rank() const { return view().count - 1; }
  /// One column after the other, for a backend to copy.
  [[nodiscard]] std::span<const double> values() const { return values_; }
  [[nodiscard]] math::Basis view() const {
    return {values_.data(), std::ssize(values_) / observations_, observations_};
  }

 private:
  Index observations_;
  std::vector<double> values_;
};

}  // namespace corr
