#pragma once

#include <memory>

#include "batch/batch_progress.hpp"
#include "batch/batch_run.hpp"

namespace corr {

/// The backend for BatchPlan::Path::ordinary and threads, whose values all pass through host memory. The arguments
/// outlive it.
std::unique_ptr<BatchBackend> make_host_members(const BatchExecution& run, const BatchPlan& plan,
                                                BatchProgress& progress);

/// What it allocates.
Index host_members_bytes(const Job& job, const BatchPlan& plan);

}  // namespace corr
