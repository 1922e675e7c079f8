#include "request/request_run.hpp"

#include <fmt/core.h>

#include "batch/batch_planner.hpp"
#include "batch/batch_run.hpp"
#include "files/room.hpp"
#include "functions/function_run.hpp"
#include "model/function.hpp"
#include "model/neighbourhood.hpp"
#include "model/scale_free.hpp"
#include "model/selection.hpp"
#include "request/arrays.hpp"
#include "request/check_batch.hpp"
#include "request/settle_job.hpp"

namespace corr {

RequestRun::RequestRun(Runtime& runtime, const Request& request, Purpose purpose)
    : runtime_(runtime),
      request_(request),
      purpose_(purpose),
      pool_(runtime.threads() > 1 ? runtime.threads() : 0),
      writers_{pool_, runtime.host_budget()},
      files_(request, purpose == Purpose::run),
      inputs_(read_inputs()),
      memory_(request) {
  if (BatchInputs::are_needed(request, inputs_)) {
    if (!request.batch.mean) check_stacked_outputs(request);
    batch_.emplace(request, inputs_, pool_, runtime.host_budget(), timeline_);
  }
  settle_job();
}

RunPlan RequestRun::plan() {
  RunPlan plan = plan_within_budget();
  complete(plan);
  warn_of_inputs();
  check_room();
  return plan;
}

Report RequestRun::run() {
  // With files or a validator, a refusal should come before they take up any time or disk.
  if (!files_.empty() || validator_) {
    check_room();
    std::future<void> claim = claim_disk_space();
    plan_within_budget();
    claim.get();
  }
  const Sinks sinks = connect();
  if (request_.listener.starting) request_.listener.starting(result_info());
  warn_of_inputs();
  Report report;
  try {
    report = compute(sinks);
    validate(report);
    inputs_.check_unchanged();
    if (batch_) batch_->check_unchanged();
    timeline_.summarize(report);
    peaks_.summarize(report);
    if (const Output* file = files_.report()) file->file().write(to_json(report));
  } catch (const ClosedPipe& error) {
    if (!files_.has_files()) throw;
    throw Error(fmt::format("{}, so no file was written; let it read to the end", error.text()));
  }
  commit(report);
  return report;
}

Inputs RequestRun::read_inputs() {
  const Device device = request_.options.device;
  const bool from_file = std::holds_alternative<std::string>(request_.input);
  if ((device == Device::gpu && from_file) ||
      (device == Device::automatic && opens_slowly(request_.input, request_.reading))) {
    runtime_.start_gpu(timeline_);
  }
  GpuRoom gpu_room{device == Device::cpu ? 0 : std::numeric_limits<Index>::max()};
  if (const std::optional<Index> budget = runtime_.gpu_budget(); budget && device != Device::cpu) {
    // For each of two sides, which leaves the job itself a third.
    gpu_room = {*budget / 3, [this] { runtime_.release(timeline_); }};
  }
  return {request_, runtime_.threads(), runtime_.host_budget(), timeline_, gpu_room};
}

ResultInfo RequestRun::result_info() const {
  const auto info = [&](const Source* own, int side) -> const SourceInfo& {
    return request_.batch.window ? job_.members->series().front().sides.at(side)->info() : own->info();
  };
  const bool has_p_values = job_.has_p_values() && !request_.batch.mean && !changes_values(job_);
  ResultInfo result{info(job_.left, 0), info(job_.right, 1), job_.precision, has_p_values, description(), job_.stacked};
  if (job_.delivery == Delivery::edges) result.fields = edge_fields(job_);
  return result;
}

const std::string& RequestRun::description() const { return batch_ ? batch_->description() : inputs_.description(); }

void RequestRun::settle_job() {
  const auto for_job = [&](const auto& source) {
    return request_.files.heatmap.empty() ? source : readable_on_host(source);
  };
  sources_ = {for_job(inputs_.left()), inputs_.are_symmetric() ? nullptr : for_job(inputs_.right())};
  job_ = corr::settle_job(request_, *sources_[0], sources_[1].get());
  inputs_.prepared().extend(job_);
  check_job(job_);
  if (batch_) batch_->extend(job_);
  check_neighbourhood(job_);
  check_function(job_);
  if (purpose_ == Purpose::run) memory_.claim(result_info(), job_);
  if (request_.validate)
    validator_.emplace(request_, job_, batch_ ? batch_->preparations() : std::vector{&inputs_.prepared()}, files_,
                       memory_.matrices());
  job_.reserved_host_bytes = reserved_bytes(writers_.host_budget);
}

Index RequestRun::reserved_bytes(Index host_budget) {
  const WriterResources writers{pool_, host_budget};
  return inputs_.held_bytes() + (batch_ ? batch_->held_bytes() : 0) + files_.buffer_bytes(job_, writers) +
         (validator_ ? validator_->buffer_bytes(writers) : 0);
}

/// Writers and the validator take shares of the budget. So that a refusal names a budget that works, it has to count
/// their shares of that budget, not of the one that was too small.
RunPlan RequestRun::plan_within_budget() {
  for (Job job = job_;;) {
    try {
      if (takes_stages(job)) return plan_function(runtime_, job, timeline_);
      return batch_ ? describe(job, plan_batch(runtime_, job, timeline_))
                    : describe(job, runtime_.plan(job, timeline_));
    } catch (const OutOfMemory& error) {
      const Index reserved = reserved_bytes(round_up(error.bytes_needed(), error.bytes_needed() < mib ? kib : mib));
      if (reserved <= job.reserved_host_bytes) throw;
      job.reserved_host_bytes = reserved;
    }
  }
}

void RequestRun::check_room() {
  const auto shortage = find_shortage(files_.planned(job_, writers_));
  if (!shortage) return;
  const std::string message =
      fmt::format("{}; make room, or {}", shortage->message,
                  request_.selection ? "select fewer pairs"
                                     : fmt::format("keep the strong pairs with {}, {} or {}", mention("top_k"),
                                                   mention("threshold"), mention("fdr")));
  if (shortage->certain && purpose_ == Purpose::run) throw Error(message);
  warn(message);
}

/// In a memory file system this is much of the cost of writing, so it goes on while planning waits for the GPU.
std::future<void> RequestRun::claim_disk_space() {
  constexpr Index cells_worth_a_thread = 4 * mib;
  const bool large = !request_.selection && job_.rows() * job_.partners() >= cells_worth_a_thread;
  return std::async(large ? std::launch::async : std::launch::deferred, [this] {
    if (files_.empty()) return;
    const auto timer = timeline_.measure(Phase::write);
    files_.claim_disk_space(job_, writers_);
  });
}

Sinks RequestRun::connect() {
  Sinks sinks;
  memory_.connect(sinks);
  if (!files_.empty()) {
    const auto timer = timeline_.measure(Phase::write);
    files_.connect(job_, writers_, sinks);
  }
  if (validator_) validator_->connect(writers_, sinks);
  return sinks;
}

Report RequestRun::run_job(Sinks sinks) {
  const MatrixFunction& function = job_.function;
  std::optional<ScaleFreeFit> fit;
  if (function.soft_threshold) sinks.bands.push_back(&fit.emplace(powers_to_try(function)));
  const MemberSurvey survey(job_, readable_on_host);
  const BatchExecution run{runtime_, job_, sinks, survey, pool_, timeline_, heartbeat_.progress()};
  Report report = takes_stages(job_) ? run_function(run, readable_on_host)
                  : batch_           ? run_batch(run)
                                     : runtime_.run(job_, sinks, heartbeat_.progress(), timeline_);
  if (fit) report.soft_threshold = fit->result();
  if (function.shrink && function.shrink->amount) {
    report.shrinkage = function.shrink->amount;
    report.member_shrinkages.clear();
  }
  return report;
}

Report RequestRun::compute(const Sinks& sinks) {
  Report report = run_job(sinks);
  if (!files_.empty()) {
    const auto timer = timeline_.measure(Phase::write);
    files_.finish(job_);
  }
  memory_.finish(runtime_);
  if (request_.release) runtime_.release(timeline_);
  if (batch_) {
    for (const std::string& warning : batch_->count_gaps(report)) warn(warning);
  } else {
    for (const FilledGaps& gaps : inputs_.prepared().count_gaps(report)) warn(gaps.warning());
  }
  for (const std::string& warning : report.warnings) warn(warning);
  report.warnings = warnings_;
  complete(report.plan);
  return report;
}

void RequestRun::validate(Report& report) {
  if (!validator_) return;
  const double start_ms = timeline_.now_ms();
  report.validation = validator_->finish();
  report.validation->ms = timeline_.now_ms() - start_ms;
}

void RequestRun::commit(Report& report) {
  if (request_.listener.committing) request_.listener.committing();
  if (report.validation && !report.validation->passed) {
    if (const Output* file = files_.report()) file->file().commit();
    throw ValidationFailed(report.validation->summary + "; the result was not kept");
  }
  files_.commit(report);
}

void RequestRun::complete(RunPlan& plan) const {
  plan.description = description();
  plan.dropped = inputs_.dropped();
  plan.regressors = job_.regressors;
  plan.files = files_.planned(job_, writers_);
}

void RequestRun::warn_of_inputs() {
  for (const std::string& warning : inputs_.warnings()) warn(warning);
  if (!batch_) return;
  for (const std::string& warning : batch_->warnings()) warn(warning);
}

void RequestRun::warn(const std::string& text) {
  const Listener& listener = request_.listener;
  warnings_.push_back(spell(text, listener.spelling));
  if (listener.warning) listener.warning(warnings_.back());
}

}  // namespace corr
