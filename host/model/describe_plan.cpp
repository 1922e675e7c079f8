#include "model/plan.hpp"

namespace corr {
namespace {

std::vector<std::string> choices_of(const Job& job, const Plan& plan) {
  std::vector<std::string> choices;
  if (plan.screens) choices.emplace_back("tiles screened in fp16");
  if (job.selection.within) choices.emplace_back("only tiles that hold near pairs");
  return choices;
}

}  // namespace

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
          .gpu_bytes = plan.gpu_bytes,
          .choices = choices_of(job, plan),
          .summaries = std::ssize(job.selection.summary)};
}

}  // namespace corr
