#pragma once

#include "views.hpp"

// One thread of a row calls these, for the rows that the host must hear of.
namespace corr::kernels {

__device__ inline void note_gap_row(PanelSummary* summary, Index row, Index gaps, int first_gap) {
  atomicAdd(&summary->gap_rows, 1);
  atomicAdd(&summary->missing_cells, gaps);
  atomicMax(&summary->first_missing_inverted, ~static_cast<unsigned long long>(row << 32 | first_gap));
}

__device__ inline void note_constant_row(PanelSummary* summary, Index row) {
  atomicAdd(&summary->constant_rows, 1);
  atomicMax(&summary->first_constant_inverted, ~static_cast<unsigned>(row));
}

}  // namespace corr::kernels
