#include <corr/engine.hpp>
#include <corr/names.hpp>
#include <nlohmann/json.hpp>

#include "terminal/summaries.hpp"

namespace corr::app {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(const Plan& plan) {
  return {{"threads", plan.threads},           {"panel_rows", plan.panel_rows},     {"panel_slots", plan.panel_slots},
          {"tile_buffers", plan.tile_buffers}, {"band_buffers", plan.band_buffers}, {"host_bytes", plan.host_bytes},
          {"gpu_bytes", plan.gpu_bytes}};
}

}  // namespace

std::string report_json(const RunRecord& run) {
  const Report& report = run.report;
  Json json{{"version", version()},
            {"device", name_of(report.device)},
            {"math", report.math},
            {"method", name_of(run.job.method)},
            {"precision", name_of(run.job.precision)},
            {"rows", report.rows},
            {"columns", report.columns},
            {"partners", run.job.partners()},
            {"total_ms", report.total_ms},
            {"pinned_bytes", report.pinned_bytes},
            {"peak_gpu_bytes", report.peak_gpu_bytes},
            {"peak_host_bytes", report.peak_host_bytes},
            {"missing_cells", report.missing_cells},
            {"constant_rows", report.constant_rows},
            {"warnings", report.warnings}};
  if (run.job.delivery == Delivery::edges) json["edges"] = report.edges;
  if (run.validation) {
    json["max_error"] = run.validation->max_error;
    json["validation"] = {
        {"passed", run.validation->passed}, {"pairs", run.validation->pairs}, {"ms", run.validation_ms}};
  }
  for (std::size_t phase = 0; phase < phase_names.size(); ++phase) {
    const std::string name(phase_names.at(phase));
    json["phases"][name] = report.phases.at(phase).ms;
    json["amounts"][name] = report.phases.at(phase).amount;
  }
  json["plan"] = to_json(run.plan);
  Json& timeline = json["timeline"] = Json::array();
  for (const Span& span : report.timeline) {
    timeline.push_back({{"phase", phase_names.at(static_cast<std::size_t>(span.phase))},
                        {"begin_ms", span.begin_ms},
                        {"end_ms", span.end_ms}});
  }
  // Warnings quote users' names, which need not be UTF-8.
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace corr::app
