#pragma once

#include <corr/report.hpp>
#include <functional>

#include "core/thread_pool.hpp"
#include "core/timeline.hpp"
#include "model/backend.hpp"
#include "model/plan.hpp"

namespace corr {

/// Everything that one run of a plan works with.
struct Execution {
  const Job& job;
  const Plan& plan;
  const Sinks& sinks;
  Backend& backend;
  /// Plan::executor_bytes of host memory.
  void* memory;
  /// For the host's share of the work; the backend may use it too.
  ThreadPool& pool;
  /// At most one thread, on which band and edge sinks run.
  ThreadPool& writer;
  Timeline& timeline;
  const std::function<bool(double)>& progress;
};

/// The host memory for a plan's bands or edges.
Index executor_bytes(const Job& job, const Plan& plan);

/// Walks the plan, and notes in the report what the data held.
void execute(const Execution& run, Report& report);

}  // namespace corr
