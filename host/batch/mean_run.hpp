#pragma once

#include "batch/batch_run.hpp"

namespace corr {

/// How many tiles run_mean computes, counting those that it computes again for their mirror images.
Index count_mean_tiles(const Job& job, const BatchPlan& plan);

/// Delivers the members' mean as a job delivers its result. The report has only what a selection found.
Report run_mean(const BatchExecution& run, const BatchPlan& plan, BatchBackend& backend, BatchProgress& progress);

}  // namespace corr
