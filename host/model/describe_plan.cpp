#include "model/plan.hpp"

namespace corr {

RunPlan describe(const Job& job, const Plan& plan) {
  const Index down = ceil_div(job.rows(), plan.panel_rows);
  return {.description = {},
          .method = job.method,
          .precision = job.precision,
          .rows = job.rows(),
          .partners = job.partners(),
          .observations = job.observations(),
          .selects = job.delivery == Delivery::edges,
          .device = plan.device,
          .math = std::string(name_of(plan.product)),
          .threads = plan.threads,
          .panel_rows = plan.panel_rows,
          .tiles = job.symmetric ? down * (down + 1) / 2 : down * ceil_div(job.partners(), plan.panel_rows),
          .panel_slots = plan.panel_slots,
          .tile_buffers = plan.tile_buffers,
          .band_buffers = plan.band_buffers,
          .host_bytes = plan.host_bytes,
          .pinned_bytes = plan.pinned_bytes,
          .gpu_bytes = plan.gpu_bytes};
}

}  // namespace corr
