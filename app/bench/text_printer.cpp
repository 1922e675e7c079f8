#include <fmt/core.h>

#include <algorithm>

#include "bench/printers.hpp"
#include "core/bytes.hpp"

namespace corr::bench {
namespace {

using Line = std::vector<std::string>;

/// The first column is flush left and the others flush right.
std::string table(const std::vector<Line>& lines) {
  std::vector<std::size_t> widths;
  for (const Line& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::string text;
  for (const Line& line : lines) {
    text += fmt::format("  {:<{}}", line.front(), widths.front());
    for (std::size_t i = 1; i < line.size(); ++i) text += fmt::format("  {:>{}}", line[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

/// Three digits or so, without an exponent.
std::string number(double value) { return fmt::format("{:.{}f}", value, value < 0.1 ? 4 : value < 100 ? 2 : 0); }

std::string size_name(Index bytes) {
  std::string name = format_bytes(bytes);
  if (const std::size_t fraction = name.find(".0"); fraction != std::string::npos) name.erase(fraction, 2);
  return name;
}

std::string platform_text(const Platform& platform) {
  if (!platform.gpu) {
    return fmt::format("{} threads. The GPU's rows are skipped: {}\n", platform.threads, platform.why_no_gpu);
  }
  return fmt::format(
      "{}, {} threads\nContext creation, paid by a program's first CUDA call and by no row here: {} ms\n",
      platform.gpu->name, platform.threads, number(platform.context_ms));
}

std::string quoted_text() {
  return "Quoted from the forum thread \"cudaFreeHost consistently 20x slower than free/cudaFree\": an A30, in ms\n" +
         table({{"", "CPU", "Malloc", "CPU to GPU", "Kernel", "GPU to CPU", "Free", "GPU total"},
                {"Pinned (quoted)", "9640.08", "0.40", "9.93", "61.78", "54.97", "18.46", "145.62"},
                {"Ordinary (quoted)", "9693.36", "0.52", "10.52", "61.93", "81.83", "0.72", "155.60"}}) +
         "The thread states no shape; the default of 5000x5000 is our assumption.\n";
}

std::string variants_table(const ForumFigures& figures) {
  std::vector<Line> lines{{""}, {""}, {figures.reference_rows < figures.rows ? "CPU (scaled)" : "CPU"}};
  for (const Step& step : steps) {
    lines[0].emplace_back(step.heading[0]);
    lines[1].emplace_back(step.heading[1]);
    lines[2].push_back(step.ms == &CallTimes::total ? fmt::format("{:.2f}", figures.reference_ms) : "");
  }
  lines[1].insert(lines[1].end(), {"Range", "Calls", "Error"});
  for (const Variant& variant : figures.variants()) {
    Line& line = lines.emplace_back(Line{variant.name});
    for (const Step& step : steps) line.push_back(fmt::format("{:.2f}", variant.times.*step.ms));
    line.insert(line.end(), {number(variant.total.least) + "-" + number(variant.total.most),
                             std::to_string(variant.calls), fmt::format("{:.0e}", variant.max_error)});
  }
  return table(lines);
}

std::string allocations_table(const std::vector<AllocationSeries>& allocations) {
  const std::array<std::pair<const char*, double Lifetime::*>, 3> life{
      {{"allocate", &Lifetime::allocate_ms}, {"first touch", &Lifetime::touch_ms}, {"free", &Lifetime::free_ms}}};
  std::vector<Line> lines{{"", ""}};
  for (const Lifetime& point : allocations.front().points) lines[0].push_back(size_name(point.bytes));
  lines[0].insert(lines[0].end(), {"Fixed", "Per MiB"});
  for (const AllocationSeries& series : allocations) {
    std::string name(name_of(series.allocator));
    for (const auto& [label, step] : life) {
      Line& line = lines.emplace_back(Line{std::exchange(name, ""), label});
      for (const Lifetime& point : series.points) line.push_back(number(point.*step));
      line.insert(line.end(), {number(series.cost(step).fixed_ms), number(series.cost(step).ms_per_mib)});
    }
  }
  return table(lines);
}

std::string transfers_table(const std::vector<TransferSeries>& transfers) {
  std::vector<Line> lines{{"", ""}};
  for (const Rate& point : transfers.front().points) lines[0].push_back(size_name(point.bytes));
  for (const TransferSeries& series : transfers) {
    Line& line = lines.emplace_back(Line{std::string(name_of(series.path)), std::string(name_of(series.direction))});
    for (const Rate& point : series.points) line.push_back(fmt::format("{:.1f}", point.gb_per_s));
  }
  return table(lines);
}

std::string numa_text(const MemoryFigures& figures) {
  std::string text = fmt::format("\nNUMA nodes: {}.", figures.nodes > 0 ? std::to_string(figures.nodes) : "not known");
  if (figures.gpu_node) {
    text += fmt::format(" The GPU is on node {}, and so are the engine's ring and copy threads.", *figures.gpu_node);
  } else if (figures.platform.gpu) {
    text += " The system does not say which the GPU is on.";
  }
  if (figures.node_rates.empty()) return text + "\n";
  std::vector<Line> lines{{"Pinned, in GB/s", "up", "down"}};
  for (const NodeRates& rates : figures.node_rates) {
    lines.push_back({fmt::format("node {}", rates.node), number(rates.up_gb_per_s), number(rates.down_gb_per_s)});
  }
  return text + "\n" + table(lines);
}

std::string advice_text(const Advice& advice) {
  std::string text = fmt::format("\nAdvice\n  A large transfer saves {} ms per MiB by being pinned.\n",
                                 number(advice.saving_ms_per_mib));
  for (const Payback& payback : advice.paybacks) {
    text +=
        fmt::format("  {}: adds {} ms per MiB, and {}.\n", name_of(payback.allocator), number(payback.extra_ms_per_mib),
                    payback.transfers ? fmt::format("pays from transfer {} on", *payback.transfers) : "never pays");
  }
  return text + fmt::format("  Chunks of {} reach {:.0f}% of the best pinned rate each way.\n",
                            size_name(advice.chunk_bytes), 100 * Advice::full_bus);
}

}  // namespace

std::string to_text(const ForumFigures& figures) {
  std::string text = quoted_text() + "\nMeasured here: " + platform_text(figures.platform);
  if (figures.plain)
    text += fmt::format("Loading cuBLAS and the kernels, likewise: {} ms\n", number(figures.plain->cublas_ms));
  text += fmt::format("\n{} x {} float32, nested vectors in and out; medians in ms\n{}", figures.rows, figures.columns,
                      variants_table(figures));
  text += fmt::format("CPU is the float64 reference on one thread. It ran on {} of the {} rows{}.\n",
                      figures.reference_rows, figures.rows,
                      figures.reference_rows < figures.rows ? ", scaled by the number of pairs" : "");
  text += "Error is the largest difference from it in any call. The engine's steps overlap, so they need not add up";
  if (!figures.plain) return text + ".\n";
  text +=
      ";\nwhere it allocates on the GPU, those columns include its pinned ring. The last row has no vectors:\n"
      "its input and result are flat arrays that the caller pinned once, and are copied directly.\n\nThe thread's "
      "findings\n";
  for (const Finding& finding : findings_of(figures)) {
    text +=
        fmt::format("  {}: {}\n    {}\n", finding.claim, finding.holds ? "holds" : "does not hold", finding.evidence);
  }
  return text;
}

std::string to_text(const MemoryFigures& figures) {
  std::string text = platform_text(figures.platform);
  if (figures.limited) text += "The memory budgets leave out the larger sizes.\n";
  text += "\nAllocation: medians in ms, and the fitted cost\n" + allocations_table(figures.allocations);
  if (figures.platform.gpu) {
    text += fmt::format(
        "Memory is touched before it is registered, and its free is cudaHostUnregister. Huge pages here: {}.\n"
        "Quoted from the forum: 216 MB took 82 ms to 3 s pinned, against 0.015 ms for malloc; registering took\n"
        "0.2 ms per MB, and ten times less with large pages.\n",
        figures.huge_pages);
  }
  text += "\nTransfers: medians in GB/s\n" + transfers_table(figures.transfers);
  if (figures.platform.gpu) {
    text += "Both is the sum of the two ways at once. Quoted from the forum: 6 GB/s pinned against 1.8 pageable.\n";
  }
  text += numa_text(figures);
  const std::optional<Advice> advice = advice_of(figures);
  return advice ? text + advice_text(*advice) : text;
}

}  // namespace corr::bench
