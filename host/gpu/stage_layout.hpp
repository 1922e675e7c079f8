#pragma once

#include "core/host_memory.hpp"
#include "model/plan.hpp"
#include "regression_scratch.hpp"
#include "source/staged_source.hpp"
#include "views.hpp"

// The GPU memory of the preparation's stages, of weights and of a query. Pure host code, like layout.hpp.
namespace corr::gpu {

/// What all slots share. Each array is null unless the job needs it.
struct StageScratch {
  /// Copies of ObservationWeights::arrays, RegressionBasis::values and Job::own_columns.
  double* weights = nullptr;
  double* basis = nullptr;
  Index* own_columns = nullptr;
  /// For each row of the panel that is being staged: its ranks or its biweights before the regression, and how many
  /// gaps were filled.
  kernels::Ranks ranks;
  math::RowStats* biweights = nullptr;
  std::int32_t* filled = nullptr;
  kernels::RegressionScratch regression;
};

/// Those that either side goes through, or null.
const RowStages* stages_of(const Job& job);

/// Whether the stages sort the rows, whatever the method then does.
bool stages_sort(const Job& job);

kernels::RegressionScratch carve_regression(const math::Basis& basis, Index panel_rows, Carver& carver);
StageScratch carve_stages(const Job& job, Index panel_rows, Carver& carver);

}  // namespace corr::gpu
