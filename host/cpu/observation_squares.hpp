#pragma once

#include <vector>

#include "core/thread_pool.hpp"
#include "model/backend.hpp"

namespace corr::cpu {

/// How the diagonal of a job's matrix is shared out among the observations, as the job's method prepares the variables.
/// Variables whose pairs are NaN are left out. The sums are divided by the job's rows, so that they cannot overflow.
struct ObservationSquares {
  /// For each observation, the sum of its squared terms. Together they are the matrix's trace.
  std::vector<double> sums;
  Index variables = 0;
  /// The reading ends at the first panel with a gap, which this describes.
  PanelNotes notes{};
};

/// For a method that is a product of unit rows. It holds about `host_bytes` of rows at once.
ObservationSquares sum_observation_squares(Job job, ThreadPool& pool, Index host_bytes);

}  // namespace corr::cpu
