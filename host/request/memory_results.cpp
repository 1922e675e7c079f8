#include "request/memory_results.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/memory_meter.hpp"
#include "request/arrays.hpp"
#include "source/memory_source.hpp"

namespace corr {
namespace {

void refuse_overlap(const Input& view, std::string_view name, const Data& data) {
  const auto* source = std::get_if<std::shared_ptr<const Source>>(&data);
  const auto* array = std::get_if<Input>(&data);
  const std::optional<Input> input = source != nullptr  ? (*source)->view()
                                     : array != nullptr ? std::optional(*array)
                                                        : std::nullopt;
  if (!input || view.columns == 0) return;
  const Range written = extent_of(view);
  if (const Range read = extent_of(*input); read.begin < written.end && written.begin < read.end) {
    throw UsageError(fmt::format("the output for {} overlaps an input; give it memory of its own", name));
  }
}

}  // namespace

Precision precision_of_result(Precision type, const Options& options) {
  if (options.precision.value_or(type) == type) return type;
  throw UsageError(fmt::format("{} needs a result of that type, not {}",
                               mention("precision", name_of(*options.precision)), name_of(type)));
}

void MemoryResults::claim(const ResultInfo& info, Job& job) {
  if (!request_.memory.matrices) return;
  // The result is the caller's, and does not count against the budgets.
  const MemoryMeter::Scope unmetered(nullptr);
  const Outputs& out = matrices_.emplace(request_.memory.matrices(info));
  const Input r = std::visit([](auto view) { return Input(view); }, out.r);
  job.precision = precision_of_result(float_type_for(r.type), request_.options);
  job.counts |= out.n.data != nullptr;
  job.p_values |= out.p.data != nullptr;
  if (request_.batch.mean && (job.counts || job.p_values)) throw UsageError("a mean of many matrices has no n or p");
  check_job(job);
  if (out.upper && !job.symmetric) throw UsageError("two inputs give no symmetric matrix, so it has no upper triangle");

  const Index matrices = std::max<Index>(job.stacked, 1);
  const Shape shape =
      out.upper ? Shape{matrices, job.rows() * (job.rows() - 1) / 2} : Shape{matrices * job.rows(), job.partners()};
  const auto check_output = [&](const Input& view, std::string_view name) {
    if (view.rows != shape.rows || view.columns != shape.columns || (view.data == nullptr && shape.columns > 0)) {
      throw UsageError(fmt::format("the output for {} is {} x {}{}, but must be {} x {}", name, view.rows, view.columns,
                                   view.data == nullptr ? " with no data" : "", shape.rows, shape.columns));
    }
    if (view.memory != r.memory) throw UsageError("the outputs must be all in host memory or all in GPU memory");
    for (const Data* data : {&request_.input, &request_.with}) refuse_overlap(view, name, *data);
    for (const Data& data : request_.batch.more_inputs) refuse_overlap(view, name, data);
  };
  check_output(r, "r");
  if (out.n.data != nullptr) check_output(out.n, "n");
  if (out.p.data != nullptr) check_output(out.p, "p");

  if (r.memory == Memory::host) {
    sink_.emplace(out, job.rows());
    return;
  }
  if (job.in_bands() || !request_.files.heatmap.empty() || !request_.memory.block_sinks.empty()) {
    throw UsageError("a result in GPU memory cannot also go to files or sinks; use two runs");
  }
  job.delivery = Delivery::gpu_memory;
  job.gpu_outputs = out;
}

void MemoryResults::connect(Sinks& sinks) {
  const InMemory& memory = request_.memory;
  if (sink_) sinks.blocks.push_back(&*sink_);
  if (memory.edges != nullptr) sinks.edges.push_back(&list_);
  if (memory.gpu_edges || memory.host_edges) sinks.edges.push_back(&for_arrays_sink_);
  if (!memory.host_edges) sinks.gpu_edges = memory.gpu_edges;
  if (!memory.gpu_edges) sinks.host_edges = memory.host_edges;
  if (memory.summary != nullptr) sinks.bands.push_back(&summary_);
  sinks.blocks.insert(sinks.blocks.end(), memory.block_sinks.begin(), memory.block_sinks.end());
  sinks.bands.insert(sinks.bands.end(), memory.band_sinks.begin(), memory.band_sinks.end());
  sinks.edges.insert(sinks.edges.end(), memory.edge_sinks.begin(), memory.edge_sinks.end());
}

void MemoryResults::finish(Runtime& runtime) {
  for (const auto* arrays_for : {&request_.memory.gpu_edges, &request_.memory.host_edges}) {
    if (*arrays_for && !for_arrays_.empty()) runtime.split((*arrays_for)(std::ssize(for_arrays_)), for_arrays_);
  }
}

std::span<Edge> MemoryResults::ListSink::lend(Index count) {
  lent_ = true;
  return list_->extend(count);
}

void MemoryResults::ListSink::write(std::span<const Edge> edges) {
  if (!std::exchange(lent_, false)) std::copy(edges.begin(), edges.end(), list_->extend(edges.size()).begin());
}

}  // namespace corr
