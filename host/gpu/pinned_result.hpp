#pragma once

#include <vector>

#include "gpu/context.hpp"
#include "gpu/layout.hpp"
#include "model/backend.hpp"
#include "model/job.hpp"
#include "views.hpp"

namespace corr::gpu {

/// The caller's matrices, where the GPU can fill them without the ring: all are pinned, and have contiguous rows.
class PinnedResult {
 public:
  /// `out` may be null.
  PinnedResult(const Job& job, const Outputs* out);

  [[nodiscard]] bool exists() const { return !matrices_.empty(); }

  /// Queues the copies of a tile. If `mirror` has room for its mirror image, that comes down too.
  void download(const Tile& tile, const kernels::TileView& planes, const kernels::TileView& mirror,
                Context& context) const;

  /// Spawns the tasks that copy a tile which has arrived to its mirror image.
  void spawn_mirroring(const Tile& tile, Context& context, ThreadPool& pool, Timeline& timeline,
                       const Completion& done) const;

 private:
  struct Pinned {
    Input out;
    kernels::Plane kernels::TileView::*plane;
  };

  const Job* job_;
  std::vector<Pinned> matrices_;
};

}  // namespace corr::gpu
