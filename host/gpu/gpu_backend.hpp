#pragma once

#include <memory>

#include "gpu/context.hpp"
#include "model/backend.hpp"
#include "model/plan.hpp"

namespace corr::gpu {

/// The context's ring and timers must suit the plan, and `memory` hold its backend_bytes.
std::unique_ptr<Backend> make_gpu_backend(const Job& job, const Plan& plan, Context& context, void* memory,
                                          Timeline& timeline);

}  // namespace corr::gpu
