#pragma once

#include "gpu/gap_moments.hpp"
#include "gpu/panel_loader.hpp"

namespace corr::gpu {

/// Queues the kernels and products that make a tile's values, on the tile stream.
class TileMath {
 public:
  TileMath(const Job& job, const Plan& plan, const Scratch& scratch, Context& context, Timeline& timeline)
      : job_(job),
        plan_(plan),
        scratch_(scratch),
        context_(context),
        timeline_(timeline),
        gaps_(job, plan, scratch, context) {}

  /// Loads cuBLAS if this tile needs it, so that the time is not taken for the tile's.
  void start_libraries(const LoadedPanel& left, const LoadedPanel& right);

  void compute(const LoadedPanel& left, const LoadedPanel& right, const kernels::TileView& tile,
               kernels::TileStatus* status);

 private:
  [[nodiscard]] bool needs_gap_path(const LoadedPanel& left, const LoadedPanel& right) const;
  /// Everything before the epilogue. Returns whether that has written every pair's n.
  bool correlate(const LoadedPanel& left, const LoadedPanel& right, const kernels::TileView& tile);
  void score(const kernels::PanelView& left, const kernels::PanelView& right, const kernels::TileView& tile);
  void patch(const kernels::PanelView& left, const kernels::PanelView& right, const kernels::PairList& pairs,
             GapArithmetic arithmetic, const kernels::TileView& tile);
  [[nodiscard]] cudaStream_t stream() const { return context_.tile_stream.get(); }

  const Job& job_;
  const Plan& plan_;
  const Scratch& scratch_;
  Context& context_;
  Timeline& timeline_;
  GapMoments gaps_;
};

}  // namespace corr::gpu
