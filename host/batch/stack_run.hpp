#pragma once

#include "batch/batch_run.hpp"

// Both deliver the members' matrices one below the other.
namespace corr {

/// The host memory for run_stack's bands.
Index stack_bytes(const Job& job, const BatchPlan& plan);

/// A band is a group of whole members.
void run_stack(const BatchExecution& run, const BatchPlan& plan, BatchBackend& backend, BatchProgress& progress);

/// For BatchPlan::Path::ordinary: each member's job gives its own bands, so that none has to fit in memory.
BatchNotes run_one_by_one(const BatchExecution& run, const BatchPlan& plan, BatchProgress& progress);

}  // namespace corr
