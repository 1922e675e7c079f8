#include "request/settle_job.hpp"

namespace corr {
namespace {

Delivery delivery_for(const Request& request) {
  if (request.selection) return Delivery::edges;
  // Matrices in memory are validated where they lie. Anything else is watched on its way, in bands.
  const bool watched = request.validate && !request.memory.matrices;
  const bool in_order = writes_values(request.files) || !request.memory.band_sinks.empty() || watched;
  if (!in_order && has_result(request)) return Delivery::blocks;
  return request.upper ? Delivery::upper_bands : Delivery::bands;
}

}  // namespace

Job settle_job(const Request& request, const Source& left, const Source* right) {
  Job job = make_job(left, right, request.options, request.selection ? &*request.selection : nullptr);
  job.delivery = delivery_for(request);
  job.counts = request.memory.counts || !request.files.counts.empty();
  job.p_values = request.memory.p_values || !request.files.p_values.empty();
  check_job(job);
  return job;
}

bool has_result(const Request& request) {
  const InMemory& memory = request.memory;
  return writes_values(request.files) || !request.files.heatmap.empty() || memory.matrices || memory.edges != nullptr ||
         !memory.block_sinks.empty() || !memory.band_sinks.empty() || !memory.edge_sinks.empty();
}

bool writes_values(const Files& files) {
  return !files.out.empty() || !files.counts.empty() || !files.p_values.empty();
}

}  // namespace corr
