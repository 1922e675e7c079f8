#pragma once

#include "gpu/panel_loader.hpp"
#include "gpu/tile_math.hpp"

namespace corr::gpu {

/// Queues a job's tiles on the tile stream. What is queued between open() and close() is timed as the tile's work.
/// The GPU must be current.
class TileStream {
 public:
  TileStream(const Job& job, const Plan& plan, const Layout& layout, const PanelLoader& panels, Context& context,
             ThreadPool& pool, Timeline& timeline)
      : job_(job),
        layout_(layout),
        panels_(panels),
        context_(context),
        pool_(pool),
        math_(job, plan, layout.scratch, context, timeline) {}

  [[nodiscard]] cudaStream_t get() const { return context_.tile_stream.get(); }
  [[nodiscard]] const LoadedPanel& panel(const Panel& panel) const { return panels_[panel]; }

  /// Returns where the tile's values go.
  kernels::TileView open(const Tile& tile);
  void compute(const Tile& tile, const kernels::TileView& planes);
  /// Whether compute() would be one launch of the fused product and nothing else, which screening can stand in for.
  [[nodiscard]] bool is_one_fused_product(const Tile& tile) const;
  /// Once what was queued is done, the thread that waited for it calls `next`.
  Completion close(const Tile& tile, const std::function<void(const Completion&)>& next = {});

  template <class T>
  void clear(T* start, Index count) const {
    check(cudaMemsetAsync(start, 0, count * sizeof(T), get()), "clear memory");
  }

 private:
  const Job& job_;
  const Layout& layout_;
  const PanelLoader& panels_;
  Context& context_;
  ThreadPool& pool_;
  TileMath math_;
};

}  // namespace corr::gpu
