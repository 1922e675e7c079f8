#include "request/settle_job.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/formats.hpp"
#include "model/selection.hpp"

namespace corr {
namespace {

Delivery delivery_for(const Request& request) {
  // Matrices in memory are validated where they lie. Anything else is watched on its way, in bands.
  const bool watched = request.validate && !request.memory.matrices;
  const bool in_order = writes_values(request.files) || !request.memory.band_sinks.empty() || watched;
  if (!in_order && has_result(request)) return Delivery::blocks;
  return request.upper ? Delivery::upper_bands : Delivery::bands;
}

/// A sparse matrix holds one value of each pair, so no other needs computing.
void fit_fields_to_file(const Request& request, Job& job) {
  if (!output_format(request.files.out).holds_one_value) return;
  const std::vector<EdgeField> fields = edge_fields(job);
  const auto is_value = [](EdgeField field) { return field != EdgeField::row && field != EdgeField::col; };
  if (!job.selection.fields.empty() && std::ranges::count_if(fields, is_value) > 1) {
    throw UsageError(fmt::format("{}: a sparse matrix holds one value for each pair; name one, as in {}, or write .tsv",
                                 request.files.out, mention("fields", "row,col,r2")));
  }
  if (job.selection.fields.empty() && !keeps_edges(request.memory))
    job.selection.fields.assign(fields.begin(), fields.begin() + 3);
}

}  // namespace

Job settle_job(const Request& request, const Source& left, const Source* right) {
  Job job = make_job(left, right, request.options, request.selection ? &*request.selection : nullptr);
  job.function = request.function;
  const bool needs_f64 = job.function.repair || job.function.shrink || job.function.partial;
  if (needs_f64 && !request.options.precision) job.precision = Precision::f64;
  if (job.function.soft_threshold) job.delivery = Delivery::summary;
  if (!job.reduces()) job.delivery = delivery_for(request);
  job.counts = request.memory.counts || !request.files.counts.empty();
  job.p_values = request.memory.p_values || !request.files.p_values.empty();
  check_job(job);
  if (job.delivery == Delivery::edges && !request.files.out.empty()) fit_fields_to_file(request, job);
  return job;
}

bool has_result(const Request& request) {
  const InMemory& memory = request.memory;
  return writes_values(request.files) || !request.files.heatmap.empty() || memory.matrices || keeps_edges(memory) ||
         !memory.block_sinks.empty() || !memory.band_sinks.empty() || memory.summary != nullptr ||
         request.function.soft_threshold;
}

bool keeps_edges(const InMemory& memory) {
  return memory.edges != nullptr || !memory.edge_sinks.empty() || memory.gpu_edges || memory.host_edges;
}

bool writes_values(const Files& files) {
  return !files.out.empty() || !files.counts.empty() || !files.p_values.empty();
}

}  // namespace corr
