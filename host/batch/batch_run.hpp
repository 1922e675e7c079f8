#pragma once

#include "batch/batch_progress.hpp"
#include "batch/member_survey.hpp"
#include "model/batch_backend.hpp"
#include "runtime/runtime.hpp"

// The executor of batches. It chooses the device once, and then takes the members a group at a time:
//
//     a stack of matrices    for each group: compute it, and write it while the next is computed
//     their mean             for each tile of the result: for each group: compute the tile and add it
namespace corr {

/// Everything that one run of a job with members works with.
struct BatchExecution {
  Runtime& runtime;
  const Job& job;
  /// Of a stack, the only block sink may be that of the matrices in host memory.
  const Sinks& sinks;
  const MemberSurvey& survey;
  ThreadPool& pool;
  Timeline& timeline;
  const Heartbeat::Progress& progress;
  /// If set, it runs the members that are jobs of their own, in place of Runtime::run.
  std::function<Report(const Job&, const Sinks&, const Heartbeat::Progress&, Timeline&)> run_job{};
};

/// As Runtime::run.
Report run_batch(const BatchExecution& run);

/// Runs one member, or a tile of it, on the ordinary path and the plan's device.
Report run_member(const BatchExecution& run, const BatchPlan& plan, Job member, const Sinks& sinks,
                  BatchProgress& progress);

}  // namespace corr
