#include <fmt/core.h>

#include <corr/engine.hpp>

#include "commands/commands.hpp"
#include "cpu/cpu_backend.hpp"
#include "gpu/gpu_info.hpp"
#include "runtime/runtime.hpp"
#include "terminal/console.hpp"

namespace corr::app {

void run_info(const Resources& resources) {
  std::string text = fmt::format("corr {}\n", version());
  const auto line = [&](std::string_view label, std::string_view value) {
    text += fmt::format("{:<7}{}\n", label, value);
  };
  const Runtime runtime(resources);
  line("CPU", fmt::format("{}, with a host budget of {}", counted(runtime.threads(), "thread"),
                          format_bytes(static_cast<double>(runtime.host_budget()))));
  line("BLAS", cpu::describe_blas());
  const gpu::Survey survey = gpu::survey();
  if (!survey.versions.empty()) line("CUDA", survey.versions);
  for (std::size_t index = 0; index < survey.gpus.size(); ++index) {
    const gpu::GpuInfo& gpu = survey.gpus[index];
    line(fmt::format("GPU {}", index),
         fmt::format("{}, sm_{}, {}, at {}", gpu.name, gpu.compute_capability,
                     format_bytes(static_cast<double>(gpu.total_bytes)), gpu.pci_address));
  }
  if (!survey.obstacle.empty()) line("GPU", "none can be used: " + survey.obstacle);
  print(text);
}

}  // namespace corr::app
