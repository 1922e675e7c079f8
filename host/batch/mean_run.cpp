#include "batch/mean_run.hpp"

#include "batch/mean_reducers.hpp"
#include "run/executor.hpp"
#include "run/tile_order.hpp"

namespace corr {
namespace {

/// Makes the mean look like one matrix to the ordinary executor, which then orders its tiles, and writes its bands or
/// selects from them.
class MeanAsBackend final : public Backend {
 public:
  MeanAsBackend(const BatchExecution& run, const BatchPlan& plan, BatchBackend& members, BatchProgress& progress)
      : run_(run), plan_(plan), members_(members), progress_(progress) {
    if (!run.job.reduces()) return;
    reducers_ = make_mean_reducers(run.job, plan.plan, run.pool,
                                   [this](const Tile& tile, BlockSink& sink) { average(tile, sink); });
  }

  Completion load(const Panel& /*panel*/, const Source& /*source*/) override { return {}; }
  PanelNotes notes(const Panel& /*panel*/) override { return {}; }

  Completion correlate(const Tile& tile, BlockSink& sink) override {
    average(tile, sink);
    return {};
  }

  Reducer& begin(const Reduction& reduction) override { return reducers_->begin(reduction); }

 private:
  void average(const Tile& tile, BlockSink& sink) {
    for (Index group = 0; group < std::ssize(plan_.groups); ++group) {
      members_.add_to_mean(tile, group);
      run_.survey.refuse_gaps(members_.notes());
      progress_.advance(plan_.groups[group].size());
    }
    members_.deliver_mean(tile, sink);
  }

  const BatchExecution& run_;
  const BatchPlan& plan_;
  BatchBackend& members_;
  BatchProgress& progress_;
  std::unique_ptr<MeanReducers> reducers_;
};

}  // namespace

Index count_mean_tiles(const Job& job, const BatchPlan& plan) {
  const TileOrder order(job, plan.plan.panel_rows);
  const bool each_pair_once = job.delivery == Delivery::bands
                                  ? plan.plan.band_buffers >= order.left_panels()
                                  : job.list_size() == 0 || plan.plan.list_rows >= job.rows();
  const Index tiles = order.count_touching({0, order.left_panels()});
  const Index passes = job.selection.density ? 3 : 1;
  return passes * (job.symmetric && !each_pair_once ? 2 * tiles - order.left_panels() : tiles);
}

Report run_mean(const BatchExecution& run, const BatchPlan& plan, BatchBackend& backend, BatchProgress& progress) {
  MeanAsBackend mean(run, plan, backend, progress);
  Plan of_tiles = plan.plan;
  of_tiles.panel_slots = 2;
  if (run.job.reduces()) of_tiles.device = Device::cpu;
  Matrix<std::byte> memory(1, executor_bytes(run.job, of_tiles));
  ThreadPool writer(1);
  Report report;
  execute({run.job, of_tiles, run.sinks, mean, memory.data(), run.pool, writer, run.timeline, {}}, report);
  return report;
}

}  // namespace corr
