#pragma once

#include <span>

#include "source/basis.hpp"

namespace corr::cpu {

/// Polynomials of degree 1 to `degree` in the positions. They span the same as powers, and are far from collinear.
Regressors trends(std::span<const Index> positions, Index degree);

/// However nearly collinear the regressors are, each column lies in their span to within its own rounding.
RegressionBasis orthonormal_basis(Regressors regressors, Index observations, math::Weights weights);

}  // namespace corr::cpu
