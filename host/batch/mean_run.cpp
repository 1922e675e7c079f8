#include "batch/mean_run.hpp"

#include "run/executor.hpp"

namespace corr {
namespace {

/// Makes the mean look like one matrix to the ordinary executor, which then orders its tiles and writes its bands.
class MeanAsBackend final : public Backend {
 public:
  MeanAsBackend(const BatchExecution& run, const BatchPlan& plan, BatchBackend& members, BatchProgress& progress)
      : run_(run), plan_(plan), members_(members), progress_(progress) {}

  Completion load(const Panel& /*panel*/, const Source& /*source*/) override { return {}; }
  PanelNotes notes(const Panel& /*panel*/) override { return {}; }

  Completion correlate(const Tile& tile, BlockSink& sink) override {
    for (Index group = 0; group < std::ssize(plan_.groups); ++group) {
      members_.add_to_mean(tile, group);
      run_.survey.refuse_gaps(members_.notes());
      progress_.advance(plan_.groups[group].size());
    }
    members_.deliver_mean(tile, sink);
    return {};
  }

  Reducer& begin(const Reduction& /*reduction*/) override {
    throw UsageError("edges and summaries of a mean are taken from its bands");
  }

 private:
  const BatchExecution& run_;
  const BatchPlan& plan_;
  BatchBackend& members_;
  BatchProgress& progress_;
};

}  // namespace

Index count_mean_tiles(const Job& job, const BatchPlan& plan) {
  const Index down = ceil_div(job.rows(), plan.plan.panel_rows);
  const bool each_pair_once = job.delivery != Delivery::bands || plan.plan.band_buffers >= down;
  return job.symmetric && each_pair_once ? down * (down + 1) / 2
                                         : down * ceil_div(job.partners(), plan.plan.panel_rows);
}

void run_mean(const BatchExecution& run, const BatchPlan& plan, BatchBackend& backend, BatchProgress& progress) {
  MeanAsBackend mean(run, plan, backend, progress);
  Plan of_tiles = plan.plan;
  of_tiles.panel_slots = 2;
  Matrix<std::byte> bands(1, of_tiles.executor_bytes);
  ThreadPool writer(1);
  Report unused;
  execute({run.job, of_tiles, run.sinks, mean, bands.data(), run.pool, writer, run.timeline, {}}, unused);
}

}  // namespace corr
