#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/job.hpp"

namespace corr::heatmap {

using Colour = std::array<std::uint8_t, 3>;

inline constexpr Colour nan_colour{150, 150, 150};

/// Blue at -1 and below, near white at 0, red at 1 and above.
Colour colour_of(double shade);

/// Whether the job's values lie within [-1, 1], which is then the scale.
inline bool is_bounded(const Job& job) { return job.method != Method::covariance && !job.fisher_z; }

/// A round end for a scale that leaves out only the largest few of the values.
double limit_for(std::vector<double> values);

}  // namespace corr::heatmap
