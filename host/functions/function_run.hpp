#pragma once

#include "batch/batch_run.hpp"

// The executor of the functions of the matrix that are more than an epilogue. Each is a few ordinary jobs in a row:
//
//     shrinkage          the statistic, for its sums ──► the statistic again, shrunk in the epilogue
//     repair, partial    the statistic, held whole ──► LAPACK or cuSOLVER ──► a job that is given those values
//     overlap            a product of rows of the adjacency, which the statistic or the held matrix supplies
//
// The last job has the request's delivery and selection, so every function reaches every output.
namespace corr {

/// For a job that takes_stages(). Throws OutOfMemory with the least budget that would do for all stages.
RunPlan plan_function(Runtime& runtime, const Job& job, Timeline& timeline);

/// As Runtime::run, for one matrix, a mean, or each member of a stack.
Report run_function(const BatchExecution& run, const MemberSurvey::OnHost& on_host);

}  // namespace corr
