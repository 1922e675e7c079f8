#include "runtime/lazy_gpu.hpp"

namespace corr {

const gpu::GpuInfo& LazyGpu::info() {
  if (!info_) info_ = access_.describe(index_);
  return *info_;
}

void LazyGpu::start(Timeline& timeline, std::launch policy) {
  if (has_begun_to_start()) return;
  // The caller's timeline may be gone before the start is over, so the span is recorded when it is collected.
  starting_ = std::async(policy, [this, begin_ms = timeline.now_ms()] {
    const Timeline own;
    std::unique_ptr<gpu::GpuDevice> device = access_.open(index_);
    startup_ = {Phase::startup, begin_ms, begin_ms + own.now_ms()};
    return device;
  });
}

gpu::GpuDevice& LazyGpu::started(Timeline& timeline) {
  if (!device_) {
    start(timeline, std::launch::deferred);
    device_ = starting_.get();
    timeline.record(startup_, 0);
  }
  return *device_;
}

}  // namespace corr
