#pragma once

#include <corr/sinks.hpp>
#include <functional>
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
  /// If one of these is set, it stands in for the only edge sink where edges can go straight to arrays. See InMemory.
  std::function<EdgeArrays(Index count)> gpu_edges{};
  std::function<EdgeArrays(Index count)> host_edges{};
};

}  // namespace corr
