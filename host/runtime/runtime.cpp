#include "runtime/runtime.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>
#include <mutex>
#include <new>
#include <optional>

#include "core/heartbeat.hpp"
#include "core/host_memory.hpp"
#include "core/machine.hpp"
#include "core/memory_meter.hpp"
#include "cpu/cpu_backend.hpp"
#include "model/edge_fields.hpp"
#include "run/executor.hpp"
#include "runtime/complete_cases.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/estimate.hpp"
#include "runtime/row_copies.hpp"

namespace corr {
namespace {

constexpr int most_threads = 1024;
constexpr Index no_budget = std::numeric_limits<Index>::max();

Limits limits_of(const Resources& resources) {
  if (resources.gpu < 0 || resources.gpu_memory < 0 || resources.host_memory < 0) {
    throw UsageError(
        fmt::format("{}, {} and {} cannot be negative", mention("gpu"), mention("gpu_memory"), mention("host_memory")));
  }
  if (resources.threads < 0 || resources.threads > most_threads) {
    throw UsageError(
        fmt::format("{} must be from 1 to {}, not {}", mention("threads"), most_threads, resources.threads));
  }
  return {.threads = resources.threads > 0 ? resources.threads : std::min(available_threads(), most_threads),
          .host_bytes = resources.host_memory > 0 ? resources.host_memory : available_host_bytes() / 4 * 3,
          .gpu_bytes = resources.gpu_memory > 0 ? resources.gpu_memory : no_budget};
}

/// What stays the same in a call of Runtime::run, whichever device does the work.
struct Call {
  const Sinks& sinks;
  const Heartbeat::Progress& progress;
  Timeline& timeline;

  /// The matrices in host memory that are all that takes the result; else null.
  [[nodiscard]] const Outputs* destination(const Job& job) const {
    return job.delivery == Delivery::blocks && sinks.blocks.size() == 1 ? sinks.blocks.front()->destination() : nullptr;
  }

  /// Grows whenever a sink may have been given a part of the result. Block sinks get their blocks as they come down,
  /// which can be long before the band that holds them is written.
  [[nodiscard]] double output_so_far() const {
    return timeline.amount(Phase::write) + (sinks.blocks.empty() ? 0 : timeline.amount(Phase::download));
  }
};

}  // namespace

struct Runtime::State {
  State(const Resources& resources, GpuAccess access)
      : limits(limits_of(resources)),
        gpu_index(resources.gpu),
        gpu_access(access),
        gpu(resources.gpu, std::move(access)) {}

  ThreadPool& cpu_pool(int threads) {
    if (threads == 1) return calling_thread;
    if (!pool || pool->workers() != threads) pool.emplace(threads);
    return *pool;
  }

  void release_gpu(Timeline& timeline) {
    if (gpu::GpuDevice* device = gpu.if_started()) device->release(timeline);
    kept_pinned_bytes = 0;
    if (nested) nested->release(timeline);
  }

  /// The meter also counts what the other of two nested runtimes holds.
  [[nodiscard]] Index held_gpu_bytes() const {
    if (!is_nested && !nested) return meter->held(Memory::gpu);
    return gpu.if_started() != nullptr ? gpu.if_started()->held_bytes() : 0;
  }

  /// Buffers that are kept from earlier jobs count against the budgets too, so those go that leave this plan no room.
  void make_room(const Job& job, const Plan& plan, Index arena_bytes, Timeline& timeline) {
    const bool on_gpu = plan.device == Device::gpu;
    if (nested && job.supplier == nullptr) nested->release(timeline);
    // FDR may fill all that the plan leaves over.
    const Index spare = job.selection.fdr ? 0 : plan.spare_host_bytes;
    const Index idle_pinned_bytes = std::max<Index>(kept_pinned_bytes - plan.pinned_bytes, 0);
    if (arena.bytes() > arena_bytes && arena.bytes() - arena_bytes + idle_pinned_bytes > spare) arena.release(timeline);
    const Index gpu_growth = on_gpu ? std::max<Index>(plan.backend_bytes - gpu.if_started()->held_bytes(), 0) : 0;
    const bool crowded =
        idle_pinned_bytes > spare || held_gpu_bytes() + gpu_growth + plan.supplier_gpu_bytes > limits.gpu_bytes;
    // Reserved bytes are copies that this job reads, and run_complete() has made room before making them.
    if (crowded && job.reserved_gpu_bytes == 0) release_gpu(timeline);
  }

  Report run_choice(const Job& job, const DeviceChoice::Choice& choice, const Call& call) {
    const Plan& plan = choice.plan;
    gpu::GpuDevice* const device = plan.device == Device::gpu ? gpu.if_started() : nullptr;
    const Index backend_bytes = device != nullptr ? 0 : round_up(plan.backend_bytes, Carver::alignment);
    make_room(job, plan, backend_bytes + plan.executor_bytes, call.timeline);
    auto* memory = static_cast<std::byte*>(arena.reserve(backend_bytes + plan.executor_bytes, call.timeline));
    const Index allocations_before = device != nullptr ? device->allocations() : 0;
    if (device != nullptr) kept_pinned_bytes = plan.pinned_bytes;
    const std::unique_ptr<Backend> backend =
        device != nullptr ? device->make_backend(job, plan, call.timeline)
                          : cpu::make_backend(job, plan, memory, cpu_pool(plan.threads), call.timeline);

    Report report;
    if (!choice.warning.empty()) report.warnings.push_back(choice.warning);
    execute({job, plan, call.sinks, *backend, memory + backend_bytes,
             device != nullptr ? device->pool() : cpu_pool(plan.threads), plan.threads == 1 ? calling_thread : writer,
             call.timeline, call.progress},
            report);
    report.plan = describe(job, plan);
    report.device = plan.device;
    report.math = name_of(plan.product);
    report.pinned_bytes = plan.pinned_bytes;
    report.gpu_allocations = device != nullptr ? device->allocations() - allocations_before : 0;
    return report;
  }

  Report run_by_rows(const Job& job, const DeviceChoice::Choice& choice, const Call& call) {
    const Plan& plan = choice.plan;
    if (!RowCopies::are_needed(job, plan)) return run_choice(job, choice, call);
    // The copying comes first, so its buffer can have the room of the plan's own.
    const Index room = plan.executor_bytes + (plan.device == Device::gpu ? plan.spare_host_bytes : plan.backend_bytes);
    arena.release(call.timeline);
    const RowCopies copies(job, plan, cpu_pool(plan.threads), room, call.timeline);
    Report report = run_choice(copies.job(), choice, call);
    report.warnings.insert(report.warnings.end(), copies.warnings().begin(), copies.warnings().end());
    return report;
  }

  /// Starts again on the CPU if the GPU fails while the sinks have nothing yet.
  Report run(const Job& job, const Call& call) {
    DeviceChoice::Choice choice = devices.choose(job, call.timeline, call.destination(job));
    devices.commit(choice);
    const double output_before = call.output_so_far();
    const auto fall_back = [&](const Error& failure) {
      if (!may_fall_back(job) || call.output_so_far() > output_before) return false;
      choice = devices.fall_back(job, failure);
      return true;
    };
    try {
      return run_by_rows(job, choice, call);
    } catch (const GpuError& failure) {
      if (choice.plan.device != Device::gpu || !fall_back(failure)) throw;
    } catch (const gpu::GpuFull& failure) {
      if (!fall_back(failure)) throw;
    }
    // Others may have a use for the GPU's memory while the CPU works.
    release_gpu(call.timeline);
    return run_by_rows(job, choice, call);
  }

  Report run_complete(const Job& job, const Call& call) {
    // The copies of inputs in GPU memory come before the plan, so they cannot wait for make_room().
    if (needs_gpu(job) && limits.gpu_bytes != no_budget) release_gpu(call.timeline);
    const auto host_room = [&] {
      return limits.host_bytes - job.reserved_host_bytes - arena.bytes() - kept_pinned_bytes;
    };
    if (host_room() < CompleteCases::most_host_bytes(job) + mib) arena.release(call.timeline);
    const CompleteCases cases(job, cpu_pool(useful_cpu_threads(job, limits.threads)), host_room(),
                              needs_gpu(job) ? &gpu.started(call.timeline) : nullptr, call.timeline);
    Report report = run(cases.job(), call);
    cases.summarize(report);
    return report;
  }

  Limits limits;
  int gpu_index;
  GpuAccess gpu_access;
  std::shared_ptr<MemoryMeter> meter = std::make_shared<MemoryMeter>();
  std::mutex turn;
  HostArena arena;
  Index kept_pinned_bytes = 0;
  ThreadPool calling_thread{0};
  ThreadPool writer{1};
  std::optional<ThreadPool> pool;
  LazyGpu gpu;
  DeviceChoice devices{gpu, limits};
  std::unique_ptr<Runtime> nested;
  bool is_nested = false;
};

Runtime::Runtime(const Resources& resources) : Runtime(resources, GpuAccess{}) {}

Runtime::Runtime(const Resources& resources, GpuAccess access)
    : state_(std::make_unique<State>(resources, std::move(access))) {}

Runtime::~Runtime() = default;

int Runtime::threads() const { return state_->limits.threads; }

Index Runtime::host_budget() const { return state_->limits.host_bytes; }

std::optional<Index> Runtime::gpu_budget() const {
  return state_->limits.gpu_bytes != no_budget ? std::optional(state_->limits.gpu_bytes) : std::nullopt;
}

const std::shared_ptr<MemoryMeter>& Runtime::meter() const { return state_->meter; }

void Runtime::start_gpu(Timeline& timeline) {
  const std::lock_guard lock(state_->turn);
  state_->gpu.start_in_background(timeline);
}

Plan Runtime::plan(const Job& job, Timeline& timeline, std::string* warning) {
  check_job(job);
  const std::lock_guard lock(state_->turn);
  Job planned = job;
  if (job.missing == Missing::complete) planned.reserved_host_bytes += CompleteCases::most_host_bytes(job);
  const DeviceChoice::Choice choice = state_->devices.choose(planned, timeline);
  if (warning == nullptr) return choice.plan;
  state_->devices.commit(choice);
  *warning = choice.warning;
  return choice.plan;
}

Index Runtime::gpu_room(Index wanted) {
  const std::lock_guard lock(state_->turn);
  const gpu::GpuDevice& device = *state_->gpu.if_started();
  const Index allowed = std::min(wanted, state_->limits.gpu_bytes);
  // Asking for the free memory is slow.
  return allowed <= device.held_bytes() ? allowed : std::min(allowed, device.usable_bytes());
}

int Runtime::gpu_index() const { return state_->gpu_index; }

void Runtime::make_room_beside(Index host_bytes, Index gpu_bytes, Timeline& timeline) {
  const Index held = meter()->held(Memory::gpu);
  const bool gpu_is_crowded = gpu_bytes > 0 && gpu_room(held + gpu_bytes) < held + gpu_bytes;
  if (gpu_is_crowded || (host_bytes > 0 && meter()->held(Memory::host) + host_bytes > host_budget())) release(timeline);
}

Runtime& Runtime::nested(const Plan& plan) {
  if (!state_->nested) {
    state_->nested = std::make_unique<Runtime>(Resources{.gpu = gpu_index(), .host_memory = 1, .threads = threads()},
                                               state_->gpu_access);
  }
  State& inner = *state_->nested->state_;
  inner.is_nested = true;
  inner.meter = meter();
  inner.limits.host_bytes = plan.supplier_host_bytes;
  inner.limits.gpu_bytes = plan.supplier_gpu_bytes;
  return *state_->nested;
}

Index Runtime::take_turn(const Job& job, const Plan& plan, Timeline& timeline,
                         const std::function<void(gpu::GpuDevice*)>& work) {
  const std::lock_guard lock(state_->turn);
  gpu::GpuDevice* const device = plan.device == Device::gpu ? state_->gpu.if_started() : nullptr;
  state_->make_room(job, plan, 0, timeline);
  if (device == nullptr) {
    work(nullptr);
    return 0;
  }
  state_->kept_pinned_bytes = plan.pinned_bytes;
  const Index allocations_before = device->allocations();
  work(device);
  return device->allocations() - allocations_before;
}

Report Runtime::run(const Job& job, const Sinks& sinks, const std::function<bool(double)>& progress,
                    Timeline& timeline) try {
  check_job(job);
  const std::lock_guard lock(state_->turn);
  const PeakMeasurement memory(meter());
  const Heartbeat heartbeat(progress);
  const Call call{sinks, heartbeat.progress(), timeline};
  Report report = job.missing == Missing::complete ? state_->run_complete(job, call) : state_->run(job, call);
  report.rows = job.rows();
  report.columns = job.observations();
  memory.summarize(report);
  timeline.summarize(report);
  return report;
} catch (const std::bad_alloc&) {
  throw OutOfMemory(fmt::format("out of host memory; free some, or set a lower {}", mention("host_memory")), 0);
}

void Runtime::split(const EdgeArrays& out, std::span<const Edge> edges) {
  const std::vector<FieldArray> fields = wanted_fields(out, std::ssize(edges));
  if (fields.empty() || edges.empty()) return;
  const std::lock_guard lock(state_->turn);
  if (fields.front().array.memory == Memory::host) {
    return split_on_host(fields, edges, state_->cpu_pool(std::ssize(edges) > edges_per_split ? threads() : 1));
  }
  const MemoryMeter::Scope metered(meter());
  Timeline unreported;
  state_->gpu.started(unreported).upload_edges(fields, edges, unreported);
}

void Runtime::release(Timeline& timeline) {
  const std::lock_guard lock(state_->turn);
  state_->arena.release(timeline);
  state_->release_gpu(timeline);
}

}  // namespace corr
