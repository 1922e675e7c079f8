#include <corr/names.hpp>
#include <corr/report.hpp>
#include <corr/version.hpp>
#include <nlohmann/json.hpp>

namespace corr {
namespace {

using Json = nlohmann::ordered_json;

Json plan_as_json(const RunPlan& plan) {
  return {{"threads", plan.threads},           {"panel_rows", plan.panel_rows},     {"panel_slots", plan.panel_slots},
          {"tile_buffers", plan.tile_buffers}, {"band_buffers", plan.band_buffers}, {"host_bytes", plan.host_bytes},
          {"gpu_bytes", plan.gpu_bytes}};
}

Json soft_threshold_as_json(const SoftThreshold& search) {
  Json fits = Json::array();
  for (const PowerFit& fit : search.fits) {
    fits.push_back({{"power", fit.power},
                    {"r2", fit.r2},
                    {"slope", fit.slope},
                    {"mean_k", fit.mean_k},
                    {"median_k", fit.median_k},
                    {"max_k", fit.max_k}});
  }
  return {{"power", search.power ? Json(*search.power) : Json()}, {"fits", fits}};
}

}  // namespace

std::string to_json(const Report& report) {
  Json json{{"version", version()},
            {"device", name_of(report.device)},
            {"math", report.math},
            {"method", name_of(report.plan.method)},
            {"precision", name_of(report.plan.precision)},
            {"rows", report.rows},
            {"columns", report.columns},
            {"partners", report.plan.partners},
            {"total_ms", report.total_ms},
            {"pinned_bytes", report.pinned_bytes},
            {"peak_gpu_bytes", report.peak_gpu_bytes},
            {"peak_host_bytes", report.peak_host_bytes},
            {"missing_cells", report.missing_cells},
            {"constant_rows", report.constant_rows},
            {"warnings", report.warnings},
            {"description", report.plan.description}};
  for (const Dropped& step : report.plan.dropped) {
    json["dropped"][step.option] = {{"variables", step.variables}, {"observations", step.observations}};
  }
  json["regressors"] = report.plan.regressors;
  if (report.plan.members > 0) json["members"] = report.plan.members;
  if (report.plan.selects) json["edges"] = report.edges;
  if (report.cut) json["cut"] = *report.cut;
  if (report.shrinkage) json["shrinkage"] = *report.shrinkage;
  if (!report.member_shrinkages.empty()) json["shrinkage"] = report.member_shrinkages;
  if (report.soft_threshold) json["soft_threshold"] = soft_threshold_as_json(*report.soft_threshold);
  if (report.validation) {
    json["max_error"] = report.validation->max_error;
    json["validation"] = {
        {"passed", report.validation->passed}, {"pairs", report.validation->pairs}, {"ms", report.validation->ms}};
  }
  for (std::size_t phase = 0; phase < phase_names.size(); ++phase) {
    const std::string name(phase_names.at(phase));
    json["phases"][name] = report.phases.at(phase).ms;
    json["amounts"][name] = report.phases.at(phase).amount;
  }
  json["plan"] = plan_as_json(report.plan);
  Json& timeline = json["timeline"] = Json::array();
  for (const Span& span : report.timeline) {
    timeline.push_back({{"phase", phase_names.at(static_cast<std::size_t>(span.phase))},
                        {"begin_ms", span.begin_ms},
                        {"end_ms", span.end_ms}});
  }
  // Warnings quote users' names, which need not be UTF-8.
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace corr
