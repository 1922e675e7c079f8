#include "run/executor.hpp"

#include "run/matrix_run.hpp"
#include "run/panel_notes.hpp"
#include "run/selection_run.hpp"
#include "run/summary_run.hpp"
#include "run/tile_flow.hpp"

namespace corr {

Index executor_bytes(const Job& job, const Plan& plan) {
  if (job.delivery == Delivery::summary) return summary_bytes(job);
  return job.delivery == Delivery::edges ? selection_bytes(plan) : band_bytes(job, plan);
}

void execute(const Execution& run, Report& report) {
  TileFlow flow(run.job, run.plan, run.backend, run.progress);
  if (run.job.delivery == Delivery::edges) {
    run_selection(run, flow, report);
  } else if (run.job.delivery == Delivery::summary) {
    run_summary(run, flow);
  } else {
    run_matrix(run, flow);
  }
  run.backend.finish();
  for (const int side : {0, 1}) {
    // A query's rows are among its columns, and supplied rows are no input's.
    if (run.job.supplier != nullptr || (side == 0 && !run.job.own_columns.empty())) continue;
    const PanelNotes& notes = flow.notes()[side];
    report.missing_cells += notes.missing_cells;
    report.constant_rows += notes.constant_rows;
    std::string line = describe_notes((side == 0 ? run.job.left : run.job.right)->info(), notes);
    if (!line.empty()) report.warnings.push_back(std::move(line));
  }
}

}  // namespace corr
