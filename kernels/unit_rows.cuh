#pragma once

#include <cuda_fp16.h>

#include <climits>

#include "panel_summary.cuh"

// What the kernels that turn a panel's values into unit rows have in common.
namespace corr::kernels {

template <class RowTeam, class Row>
__device__ void note_gaps(const RowTeam& team, const Row& row, const PanelView& panel, Index index, int present) {
  int first = INT_MAX;
  for (int k = team.member(); k < panel.raw.columns && first == INT_MAX; k += team.size()) {
    if (!isfinite(row[k])) first = k;
  }
  first = -team.max(-first);
  if (team.member() == 0) note_gap_row(panel.summary, index, panel.raw.columns - present, first);
}

/// Stores values 2k and 2k + 1 of a unit row.
__device__ inline void store_pair(const Operand& operand, void* row, int k, double first, double second) {
  const float2 narrow{static_cast<float>(first), static_cast<float>(second)};
  if (operand.format == Operand::Format::f64) {
    static_cast<double2*>(row)[k] = {first, second};
  } else if (operand.format == Operand::Format::f32) {
    static_cast<float2*>(row)[k] = narrow;
  } else {
    const __half2 high = __float22half2_rn(narrow);
    static_cast<__half2*>(row)[k] = high;
    static_cast<__half2*>(row)[operand.depth / 2 + k] =
        __floats2half2_rn(narrow.x - __low2float(high), narrow.y - __high2float(high));
  }
}

}  // namespace corr::kernels
