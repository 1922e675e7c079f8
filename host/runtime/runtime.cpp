#include "runtime/runtime.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>
#include <future>
#include <mutex>
#include <new>
#include <optional>

#include "core/host_memory.hpp"
#include "core/machine.hpp"
#include "cpu/cpu_backend.hpp"
#include "model/edge_fields.hpp"
#include "model/gpu_device.hpp"
#include "run/executor.hpp"
#include "runtime/complete_cases.hpp"
#include "runtime/estimate.hpp"
#include "runtime/planner.hpp"

namespace corr {
namespace {

constexpr int most_threads = 1024;

Limits limits_of(const Resources& resources) {
  if (resources.gpu < 0 || resources.gpu_memory < 0 || resources.host_memory < 0) {
    throw UsageError("the GPU's index and the memory budgets cannot be negative");
  }
  if (resources.threads < 0 || resources.threads > most_threads) {
    throw UsageError(
        fmt::format("the number of threads must be from 1 to {}, not {}", most_threads, resources.threads));
  }
  return {.threads = resources.threads > 0 ? resources.threads : std::min(available_threads(), most_threads),
          .host_bytes = resources.host_memory > 0 ? resources.host_memory : available_host_bytes() / 4 * 3,
          .gpu_bytes = resources.gpu_memory > 0 ? resources.gpu_memory : std::numeric_limits<Index>::max()};
}

bool needs_gpu(const Job& job) {
  return job.delivery == Delivery::gpu_memory || is_on_gpu(*job.left) || is_on_gpu(*job.right);
}

}  // namespace

struct Runtime::State {
  explicit State(const Resources& resources) : gpu_index(resources.gpu), limits(limits_of(resources)) {}

  void start_gpu(Timeline& timeline, std::launch policy) {
    if (gpu || starting_gpu.valid()) return;
    // The caller's timeline may be gone before the start is over, so the span is recorded when it is collected.
    starting_gpu = std::async(policy, [this, begin_ms = timeline.now_ms()] {
      const Timeline own;
      std::unique_ptr<gpu::GpuDevice> device = gpu::open_gpu(gpu_index);
      startup = {Phase::startup, begin_ms, begin_ms + own.now_ms()};
      return device;
    });
  }

  gpu::GpuDevice& started_gpu(Timeline& timeline) {
    if (!gpu) {
      start_gpu(timeline, std::launch::deferred);
      gpu = starting_gpu.get();
      timeline.record(startup, 0);
    }
    return *gpu;
  }

  /// The GPU starts once the time that it would have saved, over this engine's jobs, repays its start.
  bool gpu_pays(const Job& job) {
    if (gpu_failed) return false;
    const auto gain = [&](double gap_share) {
      const double price = gpu || starting_gpu.valid() ? 0 : gpu_startup_seconds(job, gap_share) - forgone_seconds;
      return gpu_saving(job, limits.threads, gap_share) - std::max(price, 0.0);
    };
    // The data is only looked at where gaps would change the answer.
    const double gap_share = gain(0) <= 0 && gain(1) > 1e-3 ? sample_gap_share(job) : 0;
    latest_saving = std::max(gpu_saving(job, limits.threads, gap_share), 0.0);
    return gain(gap_share) > 0;
  }

  Plan plan_on_gpu(const Job& job, Timeline& timeline) {
    if (!gpu) {
      start_gpu(timeline, std::launch::async);
      job.left->prefetch();
      if (!job.symmetric) job.right->prefetch();
    }
    const gpu::GpuDevice& device = started_gpu(timeline);
    Limits gpu_limits = limits;
    gpu_limits.fused_kernel = device.has_fused_kernel();
    const Plan plan = make_plan(job, Device::gpu, gpu_limits);
    // Asking for the free memory is slow, so it is left until the engine would have to allocate.
    if (plan.backend_bytes <= device.held_bytes()) return plan;
    gpu_limits.gpu_bytes = std::min(gpu_limits.gpu_bytes, device.usable_bytes() + job.reserved_gpu_bytes);
    return make_plan(job, Device::gpu, gpu_limits);
  }

  Plan plan(const Job& job, Timeline& timeline) {
    latest_saving = 0;
    if (needs_gpu(job) && job.device == Device::cpu) {
      throw UsageError("the data is in GPU memory, so the device cannot be the CPU");
    }
    if (needs_gpu(job) || job.device == Device::gpu) return plan_on_gpu(job, timeline);
    if (job.device == Device::automatic && gpu_pays(job)) {
      try {
        return plan_on_gpu(job, timeline);
      } catch (const GpuError&) {
        gpu_failed = !gpu;
      } catch (const OutOfMemory& error) {
        // A GPU that others have filled is no reason to fail, but a budget that the user set too low is.
        if (error.bytes_needed() > limits.gpu_bytes) throw;
      }
    }
    return make_plan(job, Device::cpu, limits);
  }

  ThreadPool& cpu_pool(int threads) {
    if (threads == 1) return calling_thread;
    if (!pool || pool->workers() != threads) pool.emplace(threads);
    return *pool;
  }

  Report run(const Job& job, const Sinks& sinks, const std::function<bool(double)>& progress, Timeline& timeline) {
    const Plan chosen = plan(job, timeline);
    forgone_seconds += latest_saving;
    const bool on_gpu = chosen.device == Device::gpu;
    const Index allocations_before = gpu ? gpu->allocations() : 0;
    const Index backend_bytes = on_gpu ? 0 : round_up(chosen.backend_bytes, 256);
    if (arena.bytes() + chosen.pinned_bytes + job.reserved_host_bytes > limits.host_bytes) arena.release(timeline);
    auto* memory = static_cast<std::byte*>(arena.reserve(backend_bytes + chosen.executor_bytes, timeline));
    const std::unique_ptr<Backend> backend =
        on_gpu ? gpu->make_backend(job, chosen, timeline)
               : cpu::make_backend(job, chosen, memory, cpu_pool(chosen.threads), timeline);

    Report report;
    execute({job, chosen, sinks, *backend, memory + backend_bytes, on_gpu ? gpu->pool() : cpu_pool(chosen.threads),
             chosen.threads == 1 ? calling_thread : writer, timeline, progress},
            report);
    report.device = chosen.device;
    report.math = name_of(chosen.product);
    report.pinned_bytes = chosen.pinned_bytes;
    report.peak_gpu_bytes = chosen.gpu_bytes;
    report.peak_host_bytes = chosen.host_bytes;
    report.gpu_allocations = (gpu ? gpu->allocations() : 0) - allocations_before;
    return report;
  }

  Report run_complete(const Job& job, const Sinks& sinks, const std::function<bool(double)>& progress,
                      Timeline& timeline) {
    const CompleteCases cases(job, cpu_pool(useful_cpu_threads(job, limits.threads)),
                              needs_gpu(job) ? &started_gpu(timeline) : nullptr, timeline);
    Report report = run(cases.job(), sinks, progress, timeline);
    cases.summarize(report);
    return report;
  }

  const int gpu_index;
  const Limits limits;
  std::mutex turn;
  Report last_report;
  HostArena arena;
  ThreadPool calling_thread{0};
  ThreadPool writer{1};
  std::optional<ThreadPool> pool;

  std::unique_ptr<gpu::GpuDevice> gpu;
  Span startup{};
  std::future<std::unique_ptr<gpu::GpuDevice>> starting_gpu;
  bool gpu_failed = false;
  double latest_saving = 0;
  double forgone_seconds = 0;
};

Runtime::Runtime(const Resources& resources) : state_(std::make_unique<State>(resources)) {}

Runtime::~Runtime() = default;

int Runtime::threads() const { return state_->limits.threads; }

Index Runtime::host_budget() const { return state_->limits.host_bytes; }

void Runtime::start_gpu(Timeline& timeline) {
  const std::lock_guard lock(state_->turn);
  state_->start_gpu(timeline, std::launch::async);
}

Plan Runtime::plan(const Job& job, Timeline& timeline) {
  check_job(job);
  const std::lock_guard lock(state_->turn);
  return state_->plan(job, timeline);
}

Report Runtime::run(const Job& job, const Sinks& sinks, const std::function<bool(double)>& progress,
                    Timeline& timeline) try {
  check_job(job);
  const std::lock_guard lock(state_->turn);
  Report report = job.missing == Missing::complete ? state_->run_complete(job, sinks, progress, timeline)
                                                   : state_->run(job, sinks, progress, timeline);
  report.rows = job.rows();
  report.columns = job.observations();
  timeline.summarize(report);
  state_->last_report = report;
  return report;
} catch (const std::bad_alloc&) {
  throw OutOfMemory("out of host memory; free some, or set a lower host memory budget", 0);
}

void Runtime::split(const EdgeArrays& out, std::span<const Edge> edges) {
  const std::vector<FieldArray> fields = wanted_fields(out, std::ssize(edges));
  if (fields.empty() || edges.empty()) return;
  const std::lock_guard lock(state_->turn);
  if (fields.front().array.memory == Memory::host) {
    return split_on_host(fields, edges, state_->cpu_pool(std::ssize(edges) > edges_per_split ? threads() : 1));
  }
  Timeline unreported;
  state_->started_gpu(unreported).upload_edges(fields, edges, unreported);
}

Report Runtime::last_report() const {
  const std::lock_guard lock(state_->turn);
  return state_->last_report;
}

void Runtime::release(Timeline& timeline) {
  const std::lock_guard lock(state_->turn);
  state_->arena.release(timeline);
  if (state_->gpu) state_->gpu->release(timeline);
}

}  // namespace corr
