#pragma once

#include <span>
#include <utility>
#include <vector>

#include "math/residuals.hpp"

namespace corr {

/// Regressors, each with a finite value for every observation.
using Regressors = std::vector<std::vector<double>>;

/// Columns that are orthonormal under the weights, and span a constant and the regressors. The constant comes first.
class RegressionBasis {
 public:
  RegressionBasis(std::vector<double> values, Index observations)
      : observations_(observations), values_(std::move(values)) {}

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
