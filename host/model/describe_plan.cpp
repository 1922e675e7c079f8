#include <fmt/core.h>

#include "model/plan.hpp"
#include "model/selection.hpp"

namespace corr {
namespace {

std::vector<std::string> gpu_choices(const Job& job, const Plan& plan) {
  if (plan.device != Device::gpu || plan.product == Product::int8) return {};
  const MethodTraits& method = traits_of(job.method);
  std::vector<std::string> phrases;
  if (method.sorts()) {
    phrases.emplace_back(plan.gpu.sorts_in_shared_memory ? "rows sorted in shared memory" : "rows sorted by radix");
  }
  if (method.moment) {
    phrases.emplace_back(plan.fused ? "products by the fused Hopper kernel" : "products by cuBLAS");
  } else {
    phrases.emplace_back(plan.gpu.kendall_by_signs ? "scores as int8 products of signs"
                                                   : "scores counted pair by pair");
  }
  if (plan.gpu.splits > 1) phrases.push_back(fmt::format("split-K into {} stretches", plan.gpu.splits));
  if (job.visits_gaps() && !method.ranked) {
    phrases.emplace_back(plan.gpu.gaps_on_tensor_cores
                             ? "gaps, if any, on the tensor cores where that is accurate enough"
                             : "gaps, if any, in float64");
  }
  return phrases;
}

std::vector<std::string> choices_of(const Job& job, const Plan& plan) {
  std::vector<std::string> choices = gpu_choices(job, plan);
  if (plan.screens) choices.emplace_back("tiles screened in fp16");
  if (job.selection.within) choices.emplace_back("only tiles that hold near pairs");
  return choices;
}

}  // namespace

RunPlan describe(const Job& job, const Plan& plan) {
  const Index down = ceil_div(job.rows(), plan.panel_rows);
  return {.description = {},
          .method = job.named_method(),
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
          .summaries = summary_width(job)};
}

}  // namespace corr
