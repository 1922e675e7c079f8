#pragma once

#include <corr/sinks.hpp>
#include <vector>

#include "core/range.hpp"

namespace corr {

/// Everything that takes a job's result.
struct Sinks {
  std::vector<BlockSink*> blocks{};
  /// Need Delivery::bands, upper_bands or summary.
  std::vector<BandSink*> bands{};
  /// Need Delivery::edges.
  std::vector<EdgeSink*> edges{};
};

}  // namespace corr
