#include "functions/stages.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>

#include "batch/batch_planner.hpp"
#include "functions/gpu_rows.hpp"
#include "functions/shrinkage.hpp"
#include "model/function.hpp"
#include "model/selection.hpp"
#include "run/memory_sink.hpp"
#include "runtime/device_choice.hpp"

namespace corr {
namespace {

Index bytes_held_by_stages(const Job& job) {
  if (!holds_matrix(job)) return 0;
  return HeldMatrix::most_bytes(job) + (job.function.tom ? HeldSupplier::buffer_bytes(job) : 0);
}

/// Plans them all before it refuses any, so that the budget that it names will do for each.
std::vector<RunPlan> plan_each(Runtime& runtime, const std::vector<Job>& jobs, Timeline& timeline) {
  std::vector<RunPlan> plans;
  std::exception_ptr refusal;
  Index most_needed = -1;
  for (const Job& job : jobs) {
    try {
      plans.push_back(job.members != nullptr ? describe(job, plan_batch(runtime, job, timeline))
                                             : describe(job, runtime.plan(job, timeline)));
    } catch (const OutOfMemory& error) {
      if (error.bytes_needed() > most_needed) refusal = std::current_exception();
      most_needed = std::max(most_needed, error.bytes_needed());
    }
  }
  if (refusal) std::rethrow_exception(refusal);
  return plans;
}

}  // namespace

Stages::Stages(Runtime& runtime, const Job& job, ThreadPool& pool, Timeline& timeline,
               const Heartbeat::Progress& progress)
    : runtime_(runtime),
      job_(job),
      timeline_(timeline),
      progress_(progress),
      reserved_host_bytes_(job.reserved_host_bytes + bytes_held_by_stages(job)),
      held_(job, pool),
      held_rows_(held_.values(), pool),
      rows_(job.left->info(), job.function.tom ? job.rows() : 1, job.precision),
      partners_(job.right->info(), 1, job.precision),
      square_(job.left->info(), job.rows(), Precision::f64) {
  if (factors()) Solver::check_size(job);
  if (job.function.shrink) shrinkage_ = job.function.shrink->amount.value_or(0);
  if (!job.function.tom || holds_matrix(job)) return;
  computed_rows_.emplace(runtime, job, [this](double) { return !progress_ || progress_(share_done_); });
}

bool Stages::has_first_job() const { return holds_matrix(job_) || surveys_matrix(job_); }

Job Stages::first_job() const {
  Job job = statistic_of(job_);
  job.reserved_host_bytes = reserved_host_bytes_;
  if (holds_matrix(job_)) job.precision = Precision::f64;
  return job;
}

Job Stages::cosine_job(const Source& rows) const {
  Job job = make_job(rows, nullptr, {.method = Method::cosine, .missing = Missing::propagate, .min_overlap = 1});
  job.precision = Precision::f64;
  job.device = job_.device;
  job.reserved_host_bytes = reserved_host_bytes_;
  return job;
}

Job Stages::last_job() {
  MatrixFunction function = job_.function;
  if (function.shrink) function.shrink = Shrinkage{shrinkage_};
  if (!holds_matrix(job_) && !function.tom) {
    Job shrunk = job_;
    shrunk.function = function;
    shrunk.mean_diagonal = mean_diagonal_;
    return shrunk;
  }
  Job job = cosine_job(rows_);
  if (!job_.symmetric) job.right = &partners_;
  if (gives_covariances(job_)) job.method = Method::covariance;
  job.symmetric = job_.symmetric;
  job.own_columns = job_.own_columns;
  job.precision = job_.precision;
  job.fisher_z = job_.fisher_z;
  job.math = job_.math;
  job.delivery = job_.delivery;
  job.selection = job_.selection;
  job.function = function;
  if (holds_matrix(job_)) {
    job.function.repair = job.function.partial = false;
    job.function.shrink.reset();
  }
  if (function.tom) {
    job.supplier = computed_rows_ ? static_cast<RowSupplier*>(&*computed_rows_) : &held_rows_;
    job.gpu_outputs = job_.gpu_outputs;
    if (needs_gpu(job_) && job.device == Device::automatic) job.device = Device::gpu;
    return job;
  }
  held_values_.values = held_.values().view();
  job.given = &held_values_;
  job.device = Device::cpu;
  if (job_.gpu_outputs) job.delivery = job_.gpu_outputs->upper ? Delivery::upper_bands : Delivery::bands;
  return job;
}

RunPlan Stages::in_users_terms(RunPlan plan) const {
  plan.method = job_.named_method();
  plan.precision = job_.precision;
  plan.observations = job_.observations();
  plan.selects = job_.delivery == Delivery::edges;
  plan.summaries = summary_width(job_);
  if (job_.members != nullptr) plan.members = job_.members->count();
  plan.averages = job_.members != nullptr;
  if (holds_matrix(job_)) plan.choices.emplace_back("the whole matrix held in float64");
  if (solver_)
    plan.choices.emplace_back(solver_->device() == Device::gpu ? "factored by cuSOLVER" : "factored by LAPACK");
  if (!job_.function.tom) return plan;
  plan.choices.emplace_back(plan.panel_slots * plan.panel_rows >= plan.rows ? "the whole adjacency kept"
                                                                            : "rows of the adjacency made again");
  return plan;
}

RunPlan Stages::plan() {
  // Only the job itself shows that its data is in GPU memory, which its plan refuses for the CPU.
  if (needs_gpu(job_) && job_.device == Device::cpu) runtime_.plan(job_, timeline_);
  std::vector<Job> jobs{last_job()};
  const bool weighs_product = job_.function.repair || (factors() && Solver::suits_gpu(job_));
  if (weighs_product) jobs.push_back(cosine_job(square_));
  if (has_first_job()) jobs.push_back(first_job());
  const std::vector<RunPlan> plans = plan_each(runtime_, jobs, timeline_);
  if (factors()) solver_.emplace(runtime_, job_, weighs_product ? plans[1].device : Device::cpu, timeline_);
  // Users see the stage that does the most work, with the memory of the one that takes the most.
  RunPlan plan = jobs.front().given != nullptr ? plans.back() : plans.front();
  for (const RunPlan& other : plans) {
    // Without a repair, the product only stood for the cost of factoring.
    if (weighs_product && !job_.function.repair && &other == &plans[1]) continue;
    plan.host_bytes = std::max(plan.host_bytes, other.host_bytes);
    plan.gpu_bytes = std::max(plan.gpu_bytes, other.gpu_bytes);
  }
  if (solver_ && solver_->device() == Device::gpu) plan.gpu_bytes = std::max(plan.gpu_bytes, solver_->gpu_bytes());
  return in_users_terms(plan);
}

Heartbeat::Progress Stages::up_to(double share) {
  if (!progress_) return {};
  return [this, start = share_done_, share](double own) {
    share_done_ = start + own * (share - start);
    return progress_(share_done_);
  };
}

Report Stages::run_first(const BatchExecution& run, const MemberSurvey::OnHost& on_host) {
  const Job job = first_job();
  Sinks sinks;
  std::optional<ShrinkageSurvey> survey;
  if (surveys_matrix(job_)) sinks.blocks.push_back(&survey.emplace(run, on_host));
  std::optional<MemorySink> whole;
  if (holds_matrix(job_)) {
    runtime_.make_room_beside(reserved_host_bytes_, 0, timeline_);
    sinks.blocks.push_back(&whole.emplace(held_.allocate(), job.rows()));
  }
  const Heartbeat::Progress progress = up_to(job_.function.tom || factors() ? 0.2 : 0.5);
  Report report = job.members != nullptr ? run_batch({runtime_, job, sinks, run.survey, run.pool, timeline_, progress})
                                         : runtime_.run(job, sinks, progress, timeline_);
  if (survey) {
    shrinkage_ = survey->amount();
    mean_diagonal_ = survey->mean_diagonal();
  }
  return report;
}

void Stages::change_held_matrix(Report& report) {
  const auto cosines = [this](const Source& rows, const Outputs& out) {
    MemorySink sink(out, job_.rows());
    runtime_.run(cosine_job(rows), {.blocks = {&sink}}, up_to(0.6), timeline_);
  };
  if (job_.function.repair) held_.repair(solver_.value(), cosines);
  if (job_.function.shrink) held_.shrink(shrinkage_, mean_diagonal_);
  if (job_.function.partial) held_.make_partial(solver_.value());
  if (solver_ && !solver_->warning().empty()) report.warnings.push_back(solver_->warning());
  if (!held_.lacks_variance()) return;
  report.warnings.push_back(
      fmt::format("a variable without variance keeps the repaired covariance singular; drop it, or add {}",
                  mention("shrink", "0.1")));
}

Report Stages::run_last(const Sinks& sinks) {
  const Job job = last_job();
  if (!job_.gpu_outputs || job.gpu_outputs) return runtime_.run(job, sinks, up_to(1), timeline_);
  GpuMatrixSink to_gpu(*job_.gpu_outputs);
  return runtime_.run(job, {.bands = {&to_gpu}}, up_to(1), timeline_);
}

Report Stages::run(const BatchExecution& run, const MemberSurvey::OnHost& on_host) {
  const RunPlan planned = plan();
  Report first = has_first_job() ? run_first(run, on_host) : Report{};
  if (holds_matrix(job_)) change_held_matrix(first);
  const Report last = run_last(run.sinks);

  Report report = holds_matrix(job_) && !job_.function.tom ? first : last;
  // The last job may have read only a stand-in, of which there is nothing to tell.
  const Report& of_input = computed_rows_ ? computed_rows_->first_report() : holds_matrix(job_) ? first : last;
  report.missing_cells = of_input.missing_cells;
  report.constant_rows = of_input.constant_rows;
  report.warnings = of_input.warnings;
  if (job_.function.tom) report.warnings.insert(report.warnings.end(), last.warnings.begin(), last.warnings.end());
  report.columns = job_.observations();
  report.edges = last.edges;
  report.cut = last.cut;
  if (job_.function.shrink) report.shrinkage = shrinkage_;
  report.plan = in_users_terms(report.plan);
  report.plan.host_bytes = planned.host_bytes;
  timeline_.summarize(report);
  return report;
}

}  // namespace corr
