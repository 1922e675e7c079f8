#pragma once

#include <corr/options.hpp>
#include <corr/report.hpp>
#include <functional>
#include <memory>
#include <optional>

#include "core/timeline.hpp"
#include "model/plan.hpp"
#include "model/sinks.hpp"

namespace corr {

struct GpuAccess;
class MemoryMeter;
namespace gpu {
class GpuDevice;
}

/// What an Engine is inside: the long-lived threads and memory, and the way from a Job to its Sinks.
class Runtime {
 public:
  explicit Runtime(const Resources& resources);
  Runtime(const Resources& resources, GpuAccess access);
  ~Runtime();

  /// How many threads the resources allow.
  [[nodiscard]] int threads() const;
  /// The host budget, as given or as chosen.
  [[nodiscard]] Index host_budget() const;
  /// Nothing unless one was given.
  [[nodiscard]] std::optional<Index> gpu_budget() const;
  /// For a PeakMeasurement of more than run() alone.
  [[nodiscard]] const std::shared_ptr<MemoryMeter>& meter() const;

  /// Starts the GPU in the background, so that the caller can read meanwhile. A failure shows when a job needs it.
  void start_gpu(Timeline& timeline);

  /// Checks the job, and chooses the device and the plan as run() would.
  /// With `warning`, the choice counts as run, and it is told why the CPU stands in for the GPU, if it does.
  Plan plan(const Job& job, Timeline& timeline, std::string* warning = nullptr);

  /// As much of `wanted` as the budget and the started GPU have room for.
  Index gpu_room(Index wanted);
  [[nodiscard]] int gpu_index() const;
  /// Frees the buffers that are kept from earlier jobs, if they leave no room for so much more.
  void make_room_beside(Index host_bytes, Index gpu_bytes, Timeline& timeline);

  /// A second runtime, for the jobs that a Job::supplier runs in the middle of this one's job, and only then. It has
  /// the memory that the plan sets aside for them, and shares the meter.
  Runtime& nested(const Plan& plan);

  /// For an executor of its own: keeps other jobs out while `work` runs, and frees the kept buffers that leave its plan
  /// no room. `work` gets the GPU if the plan is for one. Returns how many allocations the GPU made meanwhile.
  Index take_turn(const Job& job, const Plan& plan, Timeline& timeline,
                  const std::function<void(gpu::GpuDevice*)>& work);

  /// Runs the job. After any error no task is left running, and the runtime stays usable.
  Report run(const Job& job, const Sinks& sinks, const std::function<bool(double)>& progress, Timeline& timeline);

  void split(const EdgeArrays& out, std::span<const Edge> edges);

  /// Frees the host, pinned and GPU buffers, as the free phase.
  void release(Timeline& timeline);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace corr
