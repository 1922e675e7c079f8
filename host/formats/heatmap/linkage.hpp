#pragma once

#include <corr/matrix.hpp>
#include <vector>

namespace corr::heatmap {

/// The variable at each position along an axis.
using Order = std::vector<Index>;

Order input_order(Index count);

/// Clusters by average linkage, and flips the tree's branches so that the sum of distances between neighbours is
/// least (optimal leaf ordering). The distances are finite and symmetric. Takes cubic time, and twice their memory.
Order order_by_distance(const Matrix<float>& distances);

}  // namespace corr::heatmap
