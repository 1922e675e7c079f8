#pragma once

#include <array>
#include <corr/heatmap.hpp>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "model/function.hpp"

namespace corr::heatmap {

using Colour = std::array<std::uint8_t, 3>;

inline constexpr Colour nan_colour{150, 150, 150};

/// Blue at -1 and below, near white at 0, red at 1 and above.
Colour colour_of(double shade);

/// Whether the job's values lie within [-1, 1], or as distances within [0, 2], which is then the scale.
inline bool is_bounded(const Job& job) { return !gives_covariances(job) && !job.fisher_z; }

/// A round end for a scale that leaves out only the largest few of the values.
double limit_for(std::vector<double> values);

/// Maps values to shades: `low` to -1 and `high` to 1.
struct Scale {
  double low = -1;
  double high = 1;

  /// Halving first keeps the widest scale from overflowing.
  [[nodiscard]] double shade_of(double value) const { return (value - value_at(0)) / (high / 2 - low / 2); }
  [[nodiscard]] double value_at(double shade) const { return low / 2 * (1 - shade) + high / 2 * (1 + shade); }
  /// The largest magnitude on it.
  [[nodiscard]] double limit() const { return std::max(-low, high); }
};

/// `typical_values` gives values off the diagonal, and is called only if the scale depends on them.
Scale scale_for(const Job& job, const std::optional<HeatmapRange>& range,
                const std::function<std::vector<double>()>& typical_values);

}  // namespace corr::heatmap
