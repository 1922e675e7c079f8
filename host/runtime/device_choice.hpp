#pragma once

#include <corr/error.hpp>
#include <optional>
#include <string>

#include "runtime/lazy_gpu.hpp"
#include "runtime/planner.hpp"

namespace corr {

/// Whether an input or the result lies in GPU memory, so that the CPU cannot do the job.
bool needs_gpu(const Job& job);

/// Whether corr chooses the job's device, and so may give the job to the CPU when the GPU fails.
bool may_fall_back(const Job& job);

/// Gives each of an engine's jobs a device and a plan.
class DeviceChoice {
 public:
  struct Choice {
    Plan plan;
    /// The seconds that a started GPU would have saved a job that stays on the CPU.
    double forgone_seconds = 0;
    /// Why the job is on the CPU although the GPU would have been faster; else empty.
    std::string warning{};
  };

  /// Both must outlive it.
  DeviceChoice(LazyGpu& gpu, const Limits& limits) : gpu_(gpu), limits_(limits) {}

  /// `destination` is where the whole result goes, if that is known and in host memory.
  Choice choose(const Job& job, Timeline& timeline, const Outputs* destination = nullptr);
  /// The CPU's plan for a job that the GPU has failed.
  [[nodiscard]] Choice fall_back(const Job& job, const Error& failure) const;

  /// Notes that the choice is being run. The GPU starts once the time that it would have saved, over all of an
  /// engine's jobs, repays its start.
  void commit(const Choice& choice) { forgone_seconds_ += choice.forgone_seconds; }

 private:
  struct Verdict {
    bool gpu_pays;
    double saving_seconds;
  };

  [[nodiscard]] Verdict weigh(const Job& job) const;
  Choice choose_automatically(const Job& job, Timeline& timeline, const Outputs* destination);
  Plan plan_on_gpu(const Job& job, Timeline& timeline, const Outputs* destination);

  LazyGpu& gpu_;
  const Limits& limits_;
  bool gpu_absent_ = false;
  /// A start that failed is not tried again, since each try takes time.
  std::optional<GpuError> start_failure_;
  double forgone_seconds_ = 0;
};

}  // namespace corr
