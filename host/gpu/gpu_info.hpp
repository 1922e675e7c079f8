#pragma once

#include <corr/matrix.hpp>
#include <string>
#include <vector>

namespace corr::gpu {

struct GpuInfo {
  std::string name;
  /// 90 for sm_90.
  int compute_capability = 0;
  Index total_bytes = 0;
  /// As sysfs spells it: "0000:3b:00.0".
  std::string pci_address;
  int multiprocessors = 0;
  /// How many times slower its ordinary cores are in float64 than in float32: 2 on an H100, 64 on an RTX 4090.
  int float64_slowdown = 2;

  /// corr's own tensor kernel uses instructions that only Hopper has.
  [[nodiscard]] bool has_fused_kernel() const { return compute_capability == 90; }
};

struct Survey {
  std::vector<GpuInfo> gpus;
  /// Why there is no GPU to use, with the remedy; empty if there is one.
  std::string obstacle;
  /// The CUDA runtime's and driver's versions, for people.
  std::string versions;
  /// Whether the obstacle is only that there is no GPU to see, as opposed to one that does not work.
  bool absent = false;
};

/// Asks the driver, without creating a context. Never throws for want of a GPU.
Survey survey();

/// One GPU of the survey. Throws GpuError with the reason if corr cannot use it, or NoGpu.
GpuInfo describe_gpu(int index);

}  // namespace corr::gpu
