#include <fmt/core.h>

#include <future>

#include "arguments/refusals.hpp"
#include "commands/commands.hpp"
#include "files/inputs.hpp"
#include "files/output_set.hpp"
#include "files/validator.hpp"
#include "runtime/runtime.hpp"
#include "terminal/console.hpp"
#include "terminal/progress_bar.hpp"
#include "terminal/signals.hpp"
#include "terminal/summaries.hpp"

namespace corr::app {
namespace {

/// The main job, from the flags to the files.
class Run {
 public:
  explicit Run(const Request& request)
      : request_(request),
        runtime_(request.resources),
        pool_(runtime_.threads() > 1 ? runtime_.threads() : 0),
        workshop_{pool_, runtime_.host_budget()},
        outputs_(request),
        inputs_(read_inputs()),
        validator_(request.validate ? std::make_unique<Validator>(*request.validate, outputs_) : nullptr),
        job_(settle_job()) {}

  void describe() {
    const Plan chosen = plan();
    tell(inputs_.description());
    print(describe_plan(job_, chosen, outputs_.planned_files(job_, workshop_)));
    check_room();
  }

  void perform() {
    check_room();
    std::future<void> claim = claim_disk_space();
    RunRecord record{job_, plan(), {}};
    claim.get();
    const Sinks sinks = connect();
    tell(inputs_.description());
    for (const Source* input : {&inputs_.left(), inputs_.right()}) {
      if (input == nullptr) continue;
      for (const std::string& warning : input->info().warnings) warn(warning);
    }
    try {
      record.report = compute(sinks);
      finish_outputs();
      runtime_.release(timeline_);
      for (const std::string& warning : record.report.warnings) warn(warning);
      validate(record);
      timeline_.summarize(record.report);
      if (const Output* report = outputs_.report()) report->file().write(report_json(record));
    } catch (const ClosedPipe& error) {
      if (!outputs_.has_files()) throw;
      throw Error(fmt::format("{}, so no file was written; let it read to the end", error.what()));
    }
    conclude(record);
  }

 private:
  Inputs read_inputs() {
    const Device device = request_.options.device;
    if (device == Device::gpu || (device == Device::automatic && reads_slowly(request_.input))) {
      runtime_.start_gpu(timeline_);
    }
    return {request_.input, runtime_.threads(), runtime_.host_budget(), timeline_};
  }

  [[nodiscard]] Job settle_job() const {
    Job job = job_for(request_, inputs_.left(), inputs_.right());
    job.reserved_host_bytes = reserved_bytes(job, workshop_);
    return job;
  }

  [[nodiscard]] Index reserved_bytes(const Job& job, const Workshop& workshop) const {
    return inputs_.bytes() + outputs_.buffer_bytes(job, workshop) +
           (validator_ ? validator_->buffer_bytes(workshop) : 0);
  }

  /// Writers and the validator take shares of the budget. So that a refusal names a budget that works, it has to
  /// count their shares of that budget, not of the one that was too small.
  Plan plan() {
    for (Job job = job_;;) {
      try {
        return runtime_.plan(job, timeline_);
      } catch (const OutOfMemory& error) {
        const Index named = round_up(error.bytes_needed(), error.bytes_needed() < mib ? kib : mib);
        const Index reserved = reserved_bytes(job, {pool_, named});
        if (reserved <= job.reserved_host_bytes) throw;
        job.reserved_host_bytes = reserved;
      }
    }
  }

  void check_room() const {
    const auto shortage = find_shortage(outputs_.planned_files(job_, workshop_));
    if (!shortage) return;
    const std::string message = fmt::format(
        "{}; make room, or {}", shortage->message,
        request_.selects() ? "select fewer pairs" : "keep the strong pairs with --top-k, --threshold or --fdr");
    if (shortage->certain && !request_.dry_run) throw Error(message);
    warn(message);
  }

  /// In a memory file system this is much of the cost of writing, so it goes on while plan() waits for the GPU.
  std::future<void> claim_disk_space() {
    constexpr Index cells_worth_a_thread = 4 * mib;
    const bool large = !request_.selects() && job_.rows() * job_.partners() >= cells_worth_a_thread;
    return std::async(large ? std::launch::async : std::launch::deferred, [this] {
      const auto timer = timeline_.measure(Phase::write);
      outputs_.claim_disk_space(job_, workshop_);
    });
  }

  Sinks connect() {
    const auto timer = timeline_.measure(Phase::write);
    Sinks sinks = outputs_.connect(job_, workshop_);
    if (validator_) validator_->connect(job_, workshop_, sinks);
    return sinks;
  }

  Report compute(const Sinks& sinks) {
    const OutputFlags& output = request_.output;
    const bool prints = output.out == "-" || output.counts == "-" || output.p_values == "-";
    ProgressBar bar(!request_.quiet && !prints);
    const auto progress = [&](double share) {
      bar.show(share);
      return true;
    };
    Report report = runtime_.run(job_, sinks, progress, timeline_);
    if (request_.selects() && output_format(output.out).format == Format::text) {
      for (std::string& warning : inputs_.duplicate_names()) report.warnings.push_back(std::move(warning));
    }
    return report;
  }

  void finish_outputs() {
    const auto timer = timeline_.measure(Phase::write);
    outputs_.finish(job_);
  }

  void validate(RunRecord& record) {
    if (!validator_) return;
    const double start_ms = timeline_.now_ms();
    record.validation = validator_->finish(job_);
    record.validation_ms = timeline_.now_ms() - start_ms;
  }

  void conclude(const RunRecord& record) {
    hold_off_signals();
    if (record.validation && !record.validation->passed) {
      if (const Output* report = outputs_.report()) report->file().commit();
      throw ValidationFailed(record.validation->summary + "; the result was not kept");
    }
    outputs_.commit();
    for (const std::string& line : phase_table(record)) tell(line);
    if (record.validation) tell(record.validation->summary);
    const std::string result = request_.selects() ? counted(record.report.edges, "edge")
                                                  : fmt::format("{} x {}", job_.rows(), job_.partners());
    tell(fmt::format("wrote {}{}: {} in {}", request_.output.upper ? "the upper triangle of " : "", result,
                     format_bytes(static_cast<double>(outputs_.bytes_written())), outputs_.names()));
  }

  void tell(const std::string& line) const {
    if (!request_.quiet) say(line);
  }

  const Request& request_;
  Timeline timeline_;
  Runtime runtime_;
  ThreadPool pool_;
  Workshop workshop_;
  OutputSet outputs_;
  Inputs inputs_;
  std::unique_ptr<Validator> validator_;
  Job job_;
};

}  // namespace

void run_correlate(const Request& request) {
  refuse_nonsense(request);
  Run run(request);
  request.dry_run ? run.describe() : run.perform();
}

}  // namespace corr::app
