#pragma once

#include <functional>
#include <future>
#include <memory>
#include <optional>

#include "gpu/gpu_info.hpp"
#include "model/gpu_device.hpp"

namespace corr {

/// How a runtime reaches the machine's GPUs, each by its index. Tests put made-up ones here.
struct GpuAccess {
  std::function<gpu::GpuInfo(int)> describe = gpu::describe_gpu;
  std::function<std::unique_ptr<gpu::GpuDevice>(int)> open = gpu::open_gpu;
};

/// An engine's GPU, which is left alone until a job wants it, because even asking the driver what it is takes time.
class LazyGpu {
 public:
  LazyGpu(int index, GpuAccess access) : index_(index), access_(std::move(access)) {}

  /// Asks the driver the first time. Throws GpuError if the card cannot be used.
  const gpu::GpuInfo& info();
  /// Null until info() has succeeded.
  [[nodiscard]] const gpu::GpuInfo* known_info() const { return info_ ? &*info_ : nullptr; }

  /// Does not wait. A failure shows in started().
  void start_in_background(Timeline& timeline) { start(timeline, std::launch::async); }
  /// Whether the time that a start takes is spent, or being spent.
  [[nodiscard]] bool has_begun_to_start() const { return device_ || starting_.valid(); }
  /// Starts it if need be, and waits for that.
  gpu::GpuDevice& started(Timeline& timeline);
  /// Null until started() has succeeded.
  [[nodiscard]] gpu::GpuDevice* if_started() const { return device_.get(); }

 private:
  void start(Timeline& timeline, std::launch policy);

  int index_;
  GpuAccess access_;
  std::optional<gpu::GpuInfo> info_;
  std::unique_ptr<gpu::GpuDevice> device_;
  Span startup_{};
  std::future<std::unique_ptr<gpu::GpuDevice>> starting_;
};

}  // namespace corr
