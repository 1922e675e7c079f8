#include <fmt/core.h>

#include <corr/machine.hpp>
#include <corr/text.hpp>
#include <corr/version.hpp>

#include "commands/commands.hpp"
#include "terminal/console.hpp"

namespace corr::app {

void run_info(const Resources& resources) {
  std::string text = fmt::format("corr {}\n", version());
  const auto line = [&](std::string_view label, std::string_view value) {
    text += fmt::format("{:<7}{}\n", label, value);
  };
  const Machine machine = describe_machine(resources);
  line("CPU", fmt::format("{}, with a host budget of {}", counted(machine.threads, "thread"),
                          format_bytes(static_cast<double>(machine.host_memory))));
  line("BLAS", machine.blas);
  if (!machine.cuda.empty()) line("CUDA", machine.cuda);
  for (std::size_t index = 0; index < machine.gpus.size(); ++index)
    line(fmt::format("GPU {}", index), machine.gpus[index]);
  if (!machine.obstacle.empty()) line("GPU", "none can be used: " + spell(machine.obstacle, spell_as_flag));
  print(text);
}

}  // namespace corr::app
