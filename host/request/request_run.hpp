#pragma once

#include <corr/request.hpp>
#include <future>
#include <optional>

#include "core/heartbeat.hpp"
#include "core/memory_meter.hpp"
#include "request/batch_inputs.hpp"
#include "request/file_set.hpp"
#include "request/inputs.hpp"
#include "request/memory_results.hpp"
#include "request/validator.hpp"
#include "runtime/runtime.hpp"

namespace corr {

/// One checked request on its way through the runtime. Constructing it opens the files and reads the inputs.
class RequestRun {
 public:
  enum class Purpose { plan, run };

  RequestRun(Runtime& runtime, const Request& request, Purpose purpose);

  RunPlan plan();
  Report run();

 private:
  Inputs read_inputs();
  [[nodiscard]] ResultInfo result_info() const;
  [[nodiscard]] const std::string& description() const;
  void settle_job();
  [[nodiscard]] Index reserved_bytes(Index host_budget);
  RunPlan plan_within_budget();
  void check_room();
  std::future<void> claim_disk_space();
  Sinks connect();
  Report run_job(Sinks sinks);
  Report compute(const Sinks& sinks);
  void validate(Report& report);
  void commit(Report& report);
  void complete(RunPlan& plan) const;
  void warn_of_inputs();
  void warn(const std::string& text);

  Runtime& runtime_;
  const Request& request_;
  Purpose purpose_;
  Timeline timeline_;
  PeakMeasurement peaks_{runtime_.meter()};
  Heartbeat heartbeat_{request_.options.progress};
  ThreadPool pool_;
  WriterResources writers_;
  FileSet files_;
  Inputs inputs_;
  std::optional<BatchInputs> batch_;
  /// What the job reads: for a picture, which samples the inputs on the host, copies of those in GPU memory.
  std::array<std::shared_ptr<const Source>, 2> sources_;
  Job job_;
  MemoryResults memory_;
  std::optional<Validator> validator_;
  std::vector<std::string> warnings_;
};

}  // namespace corr
