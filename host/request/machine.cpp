#include <fmt/core.h>

#include <corr/machine.hpp>

#include "cpu/cpu_backend.hpp"
#include "gpu/gpu_info.hpp"
#include "runtime/runtime.hpp"

namespace corr {

Machine describe_machine(const Resources& resources) {
  const Runtime runtime(resources);
  const gpu::Survey survey = gpu::survey();
  Machine machine{runtime.threads(), runtime.host_budget(), cpu::describe_blas(), survey.versions, {}, survey.obstacle};
  for (const gpu::GpuInfo& gpu : survey.gpus) {
    machine.gpus.push_back(fmt::format("{}, sm_{}, {}, at {}", gpu.name, gpu.compute_capability,
                                       format_bytes(static_cast<double>(gpu.total_bytes)), gpu.pci_address));
  }
  return machine;
}

}  // namespace corr
