#pragma once

#include "teams.cuh"
#include "views.hpp"

namespace corr::kernels {

/// Of float64 rows that a stage writes.
inline __device__ double* writable_row(const RawRows& rows, Index index) {
  return static_cast<double*>(const_cast<void*>(rows.data)) + index * rows.stride;
}

/// A warp as the team of math/own_values.hpp.
struct RowWarp {
  /// Runs are summed apart, so that rounding errors do not grow with the length of a row.
  template <class Term>
  __device__ double total(Index count, Term term) const {
    constexpr int run = 256 * warp_size;
    double all = 0;
    for (Index first = 0; first < count; first += run) {
      const int length = static_cast<int>(lesser<Index>(run, count - first));
      double sum = 0;
#pragma unroll 4
      for (int k = lane_index(); k < length; k += warp_size) sum += term(first + k);
      all += sum;
    }
    return WarpTeam<>{}.sum(all);
  }

  template <class Term>
  __device__ double largest(Index count, Term term) const {
    double most = -math::infinity;
    WarpTeam<>{}.for_each(count, [&](Index k) { most = fmax(most, term(k)); });
    return WarpTeam<>{}.max(most);
  }

  template <class Visit>
  __device__ void each(Index count, Visit visit) const {
    __syncwarp();
    WarpTeam<>{}.for_each(count, visit);
    __syncwarp();
  }

  template <class Test>
  __device__ void list(Index count, Test test, double* out) const {
    for (Index k = lane_index(); k - lane_index() < count; k += warp_size) {
      const bool passes = k < count && test(k);
      const unsigned all = __ballot_sync(whole_warp, passes);
      if (passes) out[__popc(all & ((1U << lane_index()) - 1))] = static_cast<double>(k);
      out += __popc(all);
    }
    __syncwarp();
  }
};

}  // namespace corr::kernels
