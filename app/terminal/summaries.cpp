#include "terminal/summaries.hpp"

#include <fmt/core.h>

#include <corr/names.hpp>

#include "formats/text/fields.hpp"
#include "terminal/console.hpp"

namespace corr::app {
namespace {

std::string bytes(Index count) { return format_bytes(static_cast<double>(count)); }

std::string describe(const FileSize& size) {
  if (size.is_exact()) return fmt::format("{} ({:.0f} bytes)", format_bytes(size.least), size.least);
  return size.likely > 0 ? "about " + format_bytes(size.likely) : "size not known in advance";
}

std::string describe_rate(Phase phase, const PhaseCost& cost) {
  if (cost.amount == 0 || cost.ms == 0) return "";
  const double billions = cost.amount / cost.ms / 1e6;
  if (phase != Phase::multiply) return fmt::format("{:.2f} GB/s   ", billions);
  return billions < 1000 ? fmt::format("{:.2f} GFLOP/s", billions) : fmt::format("{:.2f} TFLOP/s", billions / 1000);
}

std::string table_line(std::string_view name, std::string_view time, std::string_view rest) {
  std::string line = fmt::format("  {:<10}{:>10}{:>18}", name, time, rest);
  return line.erase(line.find_last_not_of(' ') + 1);
}

}  // namespace

std::string describe_plan(const Job& job, const Plan& plan, std::span<const PlannedFile> files) {
  std::string text;
  const auto line = [&](std::string_view label, const std::string& value) {
    text += fmt::format("{:<12} {}\n", label, printable(value));
  };
  const Index down = ceil_div(job.rows(), plan.panel_rows);
  const Index tiles = job.symmetric ? down * (down + 1) / 2 : down * ceil_div(job.partners(), plan.panel_rows);
  line("job", fmt::format("{}, {} x {} over {}, {}", name_of(job.method), job.rows(), job.partners(),
                          counted(job.observations(), "observation"), name_of(job.precision)));
  line("device",
       fmt::format("{}, {}, {}", name_of(plan.device), name_of(plan.product), counted(plan.threads, "thread")));
  line("tiles", fmt::format("{} of up to {} x {}, with {} at hand", tiles, std::min(plan.panel_rows, job.rows()),
                            std::min(plan.panel_rows, job.partners()), counted(plan.panel_slots, "panel")));
  line("host memory",
       bytes(plan.host_bytes) + (plan.pinned_bytes > 0 ? ", " + bytes(plan.pinned_bytes) + " pinned" : ""));
  if (plan.device == Device::gpu) line("GPU memory", bytes(plan.gpu_bytes));
  for (const PlannedFile& file : files) line("write", fmt::format("{}: {}", file.path, describe(file.size)));
  return text;
}

std::vector<std::string> phase_table(const RunRecord& run) {
  const Report& report = run.report;
  std::vector<std::string> lines{table_line("phase", "time", "rate        ")};
  for (std::size_t index = 0; index < phase_names.size(); ++index) {
    const PhaseCost& cost = report.phases.at(index);
    lines.push_back(table_line(phase_names.at(index), cost.ms > 0 ? format_duration(cost.ms) : "-",
                               describe_rate(static_cast<Phase>(index), cost)));
  }
  if (run.validation) lines.push_back(table_line("validate", format_duration(run.validation_ms), ""));
  lines.push_back(fmt::format("{}   on the {} with {}; phases overlap",
                              table_line("total", format_duration(report.total_ms), ""),
                              report.device == Device::gpu ? "GPU" : "CPU", report.math));
  return lines;
}

}  // namespace corr::app
