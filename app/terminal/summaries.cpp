#include "terminal/summaries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/names.hpp>
#include <corr/text.hpp>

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

std::string describe_plan(const RunPlan& plan) {
  std::string text;
  const auto line = [&](std::string_view label, const std::string& value) {
    text += fmt::format("{:<12} {}\n", label, printable(value));
  };
  line("job", fmt::format("{}, {} x {} over {}, {}", name_of(plan.method), plan.rows, plan.partners,
                          counted(plan.observations, "observation"), name_of(plan.precision)));
  if (plan.members > 0) line("members", fmt::format("{}{}", plan.members, plan.averages ? ", averaged" : ""));
  line("device", fmt::format("{}, {}, {}", name_of(plan.device), plan.math, counted(plan.threads, "thread")));
  line("tiles", fmt::format("{} of up to {} x {}, with {} at hand", plan.tiles, std::min(plan.panel_rows, plan.rows),
                            std::min(plan.panel_rows, plan.partners), counted(plan.panel_slots, "panel")));
  for (const std::string& choice : plan.choices) line("choice", choice);
  line("host memory",
       bytes(plan.host_bytes) + (plan.pinned_bytes > 0 ? ", " + bytes(plan.pinned_bytes) + " pinned" : ""));
  if (plan.device == Device::gpu) line("GPU memory", bytes(plan.gpu_bytes));
  for (const PlannedFile& file : plan.files) line("write", fmt::format("{}: {}", file.path, describe(file.size)));
  return text;
}

std::vector<std::string> phase_table(const Report& report) {
  std::vector<std::string> lines{table_line("phase", "time", "rate        ")};
  for (std::size_t index = 0; index < phase_names.size(); ++index) {
    const PhaseCost& cost = report.phases.at(index);
    lines.push_back(table_line(phase_names.at(index), cost.ms > 0 ? format_duration(cost.ms) : "-",
                               describe_rate(static_cast<Phase>(index), cost)));
  }
  if (report.validation) lines.push_back(table_line("validate", format_duration(report.validation->ms), ""));
  lines.push_back(fmt::format("{}   on the {} with {}; phases overlap",
                              table_line("total", format_duration(report.total_ms), ""),
                              report.device == Device::gpu ? "GPU" : "CPU", report.math));
  return lines;
}

std::string describe_result(const Report& report, bool upper) {
  if (report.soft_threshold) return "the fits of " + counted(std::ssize(report.soft_threshold->fits), "power");
  if (const Index count = report.plan.summaries; count > 0) {
    return fmt::format("{} {} of {}", count, count == 1 ? "summary" : "summaries",
                       counted(report.plan.rows, "variable"));
  }
  if (report.cut) return fmt::format("{}, cut at a strength of {:.6g}", counted(report.edges, "edge"), *report.cut);
  if (report.plan.selects) return counted(report.edges, "edge");
  if (report.plan.members > 0 && !report.plan.averages) {
    return fmt::format("{}{} x {} x {}", upper ? "the upper triangles of " : "", report.plan.members, report.plan.rows,
                       report.plan.partners);
  }
  return fmt::format("{}{} x {}", upper ? "the upper triangle of " : "", report.plan.rows, report.plan.partners);
}

std::string describe_written(const std::string& what, const Report& report) {
  std::string names;
  for (const std::string& name : report.files) names += (names.empty() ? "" : ", ") + name;
  return fmt::format("wrote {}: {} in {}", what, bytes(report.bytes_written), names);
}

}  // namespace corr::app
