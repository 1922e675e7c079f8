#include "functions/function_run.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>

#include "functions/stages.hpp"

namespace corr {
namespace {

Report run_stages(const BatchExecution& run, const MemberSurvey::OnHost& on_host) {
  return Stages(run.runtime, run.job, run.pool, run.timeline, run.progress).run(run, on_host);
}

Report run_each_member(const BatchExecution& run, const MemberSurvey::OnHost& on_host) {
  std::vector<double> shrinkages;
  Index member = 0;
  BatchExecution batch = run;
  batch.run_job = [&](const Job& job, const Sinks& sinks, const Heartbeat::Progress& progress, Timeline& timeline) {
    try {
      Report report = run_stages({run.runtime, job, sinks, run.survey, run.pool, timeline, progress}, on_host);
      if (report.shrinkage) shrinkages.push_back(*report.shrinkage);
      ++member;
      return report;
    } catch (InputError& error) {
      const std::string prefix = job.left->info().name + ": ";
      const std::string_view text = error.text();
      error.reword(fmt::format("{}: {}", run.job.members->describe(member),
                               text.substr(text.starts_with(prefix) ? prefix.size() : 0)));
      throw;
    }
  };
  Report report = run_batch(batch);
  report.member_shrinkages = std::move(shrinkages);
  return report;
}

}  // namespace

RunPlan plan_function(Runtime& runtime, const Job& job, Timeline& timeline) {
  // The sources of a stack's job are those of its longest member.
  Job one = job;
  if (job.stacked > 0) one.members = nullptr;
  one.stacked = 0;
  ThreadPool unused(0);
  const Heartbeat::Progress none;
  RunPlan plan = Stages(runtime, one, unused, timeline, none).plan();
  if (job.stacked > 0) plan.members = job.stacked;
  return plan;
}

Report run_function(const BatchExecution& run, const MemberSurvey::OnHost& on_host) {
  return run.job.stacked > 0 ? run_each_member(run, on_host) : run_stages(run, on_host);
}

}  // namespace corr
