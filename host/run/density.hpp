#pragma once

#include <optional>

#include "run/executor.hpp"
#include "run/tile_flow.hpp"

namespace corr {

/// The last pair that a density keeps, or nothing if it keeps none. It takes two passes over all tiles: a histogram of
/// strengths brackets the cut, and the pairs of that bin are ranked. A bin too full for that is first divided further.
std::optional<math::PairRank> find_density_cut(const Execution& run, TileFlow& flow, double density);

}  // namespace corr
