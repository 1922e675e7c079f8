#include "gpu/stage_layout.hpp"

#include <algorithm>

namespace corr::gpu {

kernels::RegressionScratch carve_regression(const math::Basis& basis, Index panel_rows, Carver& carver) {
  using kernels::RegressionScratch;
  // So many blocks fill the largest GPUs twice over. Fewer serve where hundreds of regressors make each one large.
  constexpr Index most_blocks = 528;
  const Index doubles = RegressionScratch::fits_in_block * basis.fit_scratch();
  const Index affordable = std::max(32 * mib, 3 * panel_rows * basis.observations) / doubles;
  const Index blocks =
      std::clamp<Index>(std::min(ceil_div(panel_rows, RegressionScratch::fits_in_block), affordable), 1, most_blocks);
  return {carver.take<math::OwnValues>(panel_rows), carver.take<double>(panel_rows * basis.count),
          carver.take<double>(blocks * doubles), blocks};
}

const RowStages* stages_of(const Job& job) {
  for (const Source* source : {job.left, job.right}) {
    if (const StagedSource* staged = as_staged(*source)) return &staged->stages();
  }
  return nullptr;
}

bool stages_sort(const Job& job) {
  const RowStages* stages = stages_of(job);
  return stages != nullptr && (stages->ranks || stages->notes_zero_mad);
}

StageScratch carve_stages(const Job& job, Index panel_rows, Carver& carver) {
  StageScratch scratch;
  if (job.weights != nullptr) scratch.weights = carver.take<double>(std::ssize(job.weights->arrays()));
  if (!job.own_columns.empty()) scratch.own_columns = carver.take<Index>(std::ssize(job.own_columns));
  if (job.method == Method::bicor) scratch.biweights = carver.take<math::RowStats>(panel_rows);
  const RowStages* stages = stages_of(job);
  if (stages == nullptr) return scratch;
  if (stages->fills_gaps) scratch.filled = carver.take<std::int32_t>(panel_rows);
  if (stages->ranks) {
    const Index cells = panel_rows * job.observations();
    scratch.ranks = {carver.take<std::int32_t>(cells), carver.take<kernels::TieSpan>(cells),
                     carver.take<std::int32_t>(cells), carver.take<math::Ties>(panel_rows)};
  }
  if (stages->basis) {
    scratch.basis = carver.take<double>(std::ssize(stages->basis->values()));
    scratch.regression = carve_regression(stages->basis->view(), panel_rows, carver);
  }
  return scratch;
}

}  // namespace corr::gpu
