#pragma once

#include <memory>

#include "gpu/context.hpp"
#include "model/batch_backend.hpp"

namespace corr::gpu {

/// The backend for BatchPlan::Path::strided. `memory` holds batch_bytes(), and the context has the plan's ring. All
/// arguments outlive it.
std::unique_ptr<BatchBackend> make_strided_batch(const Job& job, const BatchPlan& plan, Context& context, void* memory,
                                                 Timeline& timeline);

}  // namespace corr::gpu
