#pragma once

#include "math/common.hpp"

// WGCNA's topological overlap. Its M^3 part, the sums of a(i, u) a(u, j) over u, is the cosine of two rows of the
// adjacency times their norms, so the backends get it from their ordinary product.
namespace corr::math {

/// An adjacency as it enters the product, where NaN and the diagonal count as 0. So do values that are far too small
/// to matter, because their products would be subnormal, which slows a CPU down a hundredfold.
template <class T>
CORR_HOST_DEVICE T link_of(T adjacency) {
  constexpr T least = sizeof(T) == 4 ? 1e-15 : 1e-100;
  return std::fabs(adjacency) >= least ? adjacency : 0;
}

/// Of a row of links.
struct LinkTotals {
  double norm;
  /// k: the sum of the magnitudes.
  double connectivity;
};

/// Off the diagonal. The cosine is NaN if either variable has no links.
CORR_HOST_DEVICE double topological_overlap(double cosine, double link, const LinkTotals& a, const LinkTotals& b) {
  const double shared = std::isnan(cosine) ? 0 : cosine * (a.norm * b.norm);
  const double least = a.connectivity < b.connectivity ? a.connectivity : b.connectivity;
  const double overlap = std::fabs(shared + link) / (least + 1 - std::fabs(link));
  return overlap < 1 ? overlap : 1;
}

}  // namespace corr::math
