#include "runtime/device_choice.hpp"

#include <fmt/core.h>

#include "runtime/estimate.hpp"
#include "source/staged_source.hpp"

namespace corr {
namespace {

/// Lets the disk work while this thread waits for the driver.
void prefetch_inputs(const Job& job) {
  job.left->prefetch();
  if (!job.symmetric) job.right->prefetch();
}

}  // namespace

bool needs_gpu(const Job& job) {
  return job.delivery == Delivery::gpu_memory || is_on_gpu(before_stages(*job.left)) ||
         is_on_gpu(before_stages(*job.right));
}

bool may_fall_back(const Job& job) { return job.device == Device::automatic && !needs_gpu(job); }

DeviceChoice::Choice DeviceChoice::choose(const Job& job, Timeline& timeline, const Outputs* destination) {
  if (may_fall_back(job)) return choose_automatically(job, timeline, destination);
  if (job.device != Device::cpu) return {plan_on_gpu(job, timeline, destination)};
  if (needs_gpu(job)) {
    throw UsageError(fmt::format("the data is in GPU memory, so the device cannot be the CPU; leave out {}",
                                 mention("device", "cpu")));
  }
  return {make_plan(job, Device::cpu, limits_)};
}

DeviceChoice::Choice DeviceChoice::fall_back(const Job& job, const Error& failure) const {
  return {.plan = make_plan(job, Device::cpu, limits_),
          .warning = fmt::format("the CPU stood in for the GPU: {}", failure.text())};
}

/// Until the card is known, it is taken to be a fast one, so that a job too small for any card never asks the driver.
DeviceChoice::Verdict DeviceChoice::weigh(const Job& job) const {
  const gpu::GpuInfo& card = gpu_.known_info() != nullptr ? *gpu_.known_info() : reference_gpu();
  const auto saving = [&](double gap_share) { return gpu_saving(job, limits_.threads, gap_share, card); };
  const auto gain = [&](double gap_share) {
    const double price = gpu_.has_begun_to_start() ? 0 : gpu_startup_seconds(job, gap_share, card) - forgone_seconds_;
    return saving(gap_share) - std::max(price, 0.0);
  };
  // The data is only looked at where gaps would change the answer.
  constexpr double negligible_seconds = 1e-3;
  const bool gaps_decide = gain(0) > 0 ? gain(1) < -negligible_seconds : gain(1) > negligible_seconds;
  const double gap_share = gaps_decide ? sample_gap_share(job) : 0;
  return {gain(gap_share) > 0, std::max(saving(gap_share), 0.0)};
}

DeviceChoice::Choice DeviceChoice::choose_automatically(const Job& job, Timeline& timeline,
                                                        const Outputs* destination) {
  Verdict verdict = gpu_absent_ ? Verdict{} : weigh(job);
  if (verdict.gpu_pays && start_failure_) return fall_back(job, *start_failure_);
  try {
    if (verdict.gpu_pays && gpu_.known_info() == nullptr) {
      prefetch_inputs(job);
      const auto timer = timeline.measure(Phase::startup);
      gpu_.info();
      verdict = weigh(job);
    }
    if (verdict.gpu_pays) return {plan_on_gpu(job, timeline, destination)};
  } catch (const gpu::NoGpu&) {
    gpu_absent_ = true;
  } catch (const GpuError& failure) {
    if (gpu_.if_started() == nullptr) start_failure_ = failure;
    return fall_back(job, failure);
  } catch (const gpu::GpuFull& failure) {
    return fall_back(job, failure);
  } catch (const OutOfMemory& refusal) {
    // A GPU budget that the user set too low is an error. A host budget without room for the pinned ring is not.
    if (refusal.bytes_needed() > limits_.gpu_bytes) throw;
  }
  return {make_plan(job, Device::cpu, limits_), verdict.saving_seconds};
}

Plan DeviceChoice::plan_on_gpu(const Job& job, Timeline& timeline, const Outputs* destination) {
  if (gpu_.if_started() == nullptr) {
    gpu_.start_in_background(timeline);
    prefetch_inputs(job);
  }
  const gpu::GpuDevice& device = gpu_.started(timeline);
  Limits limits = limits_;
  limits.fused_kernel = device.has_fused_kernel();
  limits.pinned_result = destination != nullptr && device.fills_directly(job, *destination);
  const Plan plan = make_plan(job, Device::gpu, limits);
  // Asking for the free memory is slow, so it is left until the engine would have to allocate.
  if (plan.backend_bytes <= device.held_bytes()) return plan;
  limits.gpu_bytes = std::min(limits.gpu_bytes, device.usable_bytes() + job.reserved_gpu_bytes);
  try {
    return make_plan(job, Device::gpu, limits);
  } catch (const OutOfMemory& refusal) {
    throw gpu::GpuFull(fmt::format("{}: this job needs {} of GPU memory, but only {} can be had; free some, or use {}",
                                   job.left->info().name, format_bytes(static_cast<double>(refusal.bytes_needed())),
                                   format_bytes(static_cast<double>(limits.gpu_bytes)), mention("device", "cpu")),
                       refusal.bytes_needed());
  }
}

}  // namespace corr
