#pragma once

#include <array>
#include <vector>

#include "model/batch_backend.hpp"
#include "scratch.hpp"

// How the strided kernels' GPU memory is divided. It needs no CUDA header, so that any build can plan with it.
namespace corr::gpu {

struct BatchLayout {
  /// Each holds one panel of a group's members, one below the other.
  std::vector<kernels::PanelView> slots;
  /// For each slot, room for the kernels::MemberWeights of its members. Null without weights.
  std::vector<double*> weights;
  /// A copy of Job::own_columns.
  Index* own_columns = nullptr;
  /// For each side, BatchPlan::staged_columns observations of all its variables.
  std::array<void*, 2> staged{};
  kernels::SortScratch sort;
  /// The planes for a group's tiles, without strides. They have no data if the caller's take their place.
  kernels::TileView tiles;
  kernels::TileStatus* status = nullptr;
  /// For one tile of a mean.
  double* sums = nullptr;
  std::int32_t* counts = nullptr;
  void* mean = nullptr;
};

/// Whether the side lies in host memory, and its members overlap, so that it should cross the bus once for them all.
bool is_staged(const Members& members, const Series& series, int side);

/// How many observations of such a side hold so many members.
Index columns_to_stage(const Job& job, Index members);

/// Whether the side is a 3-D array in GPU memory whose members already are one tall panel.
bool is_tall_panel(const Job& job, const BatchPlan& plan, int side);

/// The length of a unit row, with its padding.
Index member_depth(const BatchPlan& plan, Index observations);

Index batch_bytes(const Job& job, const BatchPlan& plan);
BatchLayout make_batch_layout(const Job& job, const BatchPlan& plan, void* memory);

}  // namespace corr::gpu
