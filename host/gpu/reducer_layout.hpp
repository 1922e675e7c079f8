#pragma once

#include "core/host_memory.hpp"
#include "model/plan.hpp"
#include "reducer_scratch.hpp"

namespace corr::gpu {

/// The GPU memory of a job's reducers. Parts that it does not need are unset.
struct ReducerScratch {
  /// The planes of all tiles: each is reduced before the next is computed, on one stream.
  kernels::TileView planes;
  kernels::PairStore pairs;
  kernels::ListStore lists;
  kernels::RunValues maxima;
  kernels::ScreenScratch screen;
  kernels::SumStore sums;
  unsigned long long* histogram = nullptr;
  unsigned long long* magnitudes = nullptr;
  /// Plan::edge_capacity pairs in their final order, and where each row's start among all of them.
  math::KeptPair* ordered = nullptr;
  Index* starts = nullptr;
  unsigned long long* thin_edges = nullptr;
  /// Neighbourhood's.
  Index* row_places = nullptr;
  Index* column_places = nullptr;
};

ReducerScratch carve_reducers(const Job& job, const Plan& plan, Carver& carver);

}  // namespace corr::gpu
