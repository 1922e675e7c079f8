#include "batch/batch_run.hpp"

#include <fmt/core.h>

#include <utility>

#include "batch/batch_planner.hpp"
#include "batch/host_members.hpp"
#include "batch/mean_run.hpp"
#include "batch/stack_run.hpp"
#include "runtime/device_choice.hpp"

namespace corr {
namespace {

using Path = BatchPlan::Path;

BatchNotes walk(const BatchExecution& run, const BatchPlan& plan, gpu::GpuDevice* device, Report& report) {
  const Job& job = run.job;
  const bool averages = job.members->mean().has_value();
  BatchProgress progress(run.progress, job.members->count() * (averages ? count_mean_tiles(job, plan) : 1));
  if (!averages && plan.path == Path::ordinary) return run_one_by_one(run, plan, progress);
  const std::shared_ptr<BatchBackend> backend =
      device != nullptr ? device->make_batch_backend(job, plan, run.timeline) : make_host_members(run, plan, progress);
  if (!backend) throw GpuError("this GPU cannot run batches");
  if (averages) {
    report = run_mean(run, plan, *backend, progress);
  } else {
    run_stack(run, plan, *backend, progress);
  }
  return backend->notes();
}

Report run_plan(const BatchExecution& run, const BatchPlan& plan) {
  Report report;
  BatchNotes notes;
  if (plan.path == Path::ordinary) {
    notes = walk(run, plan, nullptr, report);
  } else {
    report.gpu_allocations = run.runtime.take_turn(
        run.job, plan.plan, run.timeline, [&](gpu::GpuDevice* device) { notes = walk(run, plan, device, report); });
  }
  report.plan = describe(run.job, plan);
  report.device = plan.plan.device;
  report.math = report.plan.math;
  report.rows = run.job.rows();
  report.columns = run.job.observations();
  report.pinned_bytes = plan.plan.pinned_bytes;
  report.missing_cells = notes.missing_cells;
  report.constant_rows = notes.constant_rows;
  if (std::string line = run.survey.describe(notes); !line.empty()) report.warnings.push_back(std::move(line));
  return report;
}

Report run_with_warning(const BatchExecution& run, const BatchPlan& plan, const std::string& warning) {
  Report report = run_plan(run, plan);
  if (!warning.empty()) report.warnings.insert(report.warnings.begin(), warning);
  return report;
}

}  // namespace

Report run_batch(const BatchExecution& run) {
  std::string warning;
  const BatchPlan plan = plan_batch(run.runtime, run.job, run.timeline, &warning);
  const auto output_so_far = [&] { return run.timeline.amount(Phase::write) + run.timeline.amount(Phase::download); };
  const double output_before = output_so_far();
  // As for one job, the CPU starts again if the GPU fails while the sinks have nothing yet.
  const auto cpu_stands_in = [&](const Error& failure) {
    warning = fmt::format("the CPU stood in for the GPU: {}", failure.text());
    return plan.plan.device == Device::gpu && may_fall_back(run.job) && output_so_far() == output_before;
  };
  try {
    return run_with_warning(run, plan, warning);
  } catch (const GpuError& failure) {
    if (!cpu_stands_in(failure)) throw;
  } catch (const gpu::GpuFull& failure) {
    if (!cpu_stands_in(failure)) throw;
  }
  Job on_cpu = run.job;
  on_cpu.device = Device::cpu;
  run.runtime.release(run.timeline);
  return run_with_warning(run, plan_batch(run.runtime, on_cpu, run.timeline), warning);
}

Report run_member(const BatchExecution& run, const BatchPlan& plan, Job member, const Sinks& sinks,
                  BatchProgress& progress) {
  member.device = plan.plan.device;
  member.reserved_host_bytes += plan.plan.executor_bytes + plan.plan.backend_bytes;
  // A job sums up its whole timeline when it ends, which would take ever longer if all members shared one.
  const double start_ms = run.timeline.now_ms();
  Timeline own;
  Report report = run.run_job ? run.run_job(member, sinks, progress.of_next(), own)
                              : run.runtime.run(member, sinks, progress.of_next(), own);
  for (const Span& span : report.timeline) {
    double& amount = report[span.phase].amount;
    run.timeline.record({span.phase, start_ms + span.begin_ms, start_ms + span.end_ms}, std::exchange(amount, 0));
  }
  return report;
}

}  // namespace corr
