#pragma once

#include <string>

#include "model/batch_backend.hpp"
#include "runtime/runtime.hpp"

namespace corr {

/// Chooses the device, and the fastest path that fits the budgets. Throws OutOfMemory with the least budget that would
/// do. `warning` is for a plan that will be run, and is told why the job is on the CPU although the GPU would be
/// faster.
BatchPlan plan_batch(Runtime& runtime, const Job& job, Timeline& timeline, std::string* warning = nullptr);

/// The batch and its plan as users see them.
RunPlan describe(const Job& job, const BatchPlan& plan);

}  // namespace corr
