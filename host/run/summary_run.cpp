#include "run/summary_run.hpp"

#include "model/selection.hpp"

namespace corr {

Index summary_bytes(const Job& job) {
  return job.rows() * (std::ssize(sum_terms(job)) + summary_width(job)) * Index{sizeof(double)};
}

void run_summary(const Execution& run, TileFlow& flow) {
  const Job& job = run.job;
  const std::vector<math::SumTerm> terms = sum_terms(job);
  const MatrixView<double> sums{static_cast<double*>(run.memory), job.rows(), std::ssize(terms)};
  const MatrixView<double> summaries{sums.row(job.rows()), job.rows(), summary_width(job)};

  const TileFlow::Guard guard(flow);
  const Range panels{0, flow.left_panels()};
  flow.expect(flow.order().count_touching(panels));
  Reducer& reducer = run.backend.begin(RowSums{filter_by_threshold(job)});
  flow.reduce(panels, reducer);
  reducer.merge_into(sums.data);

  const auto timer = run.timeline.measure(Phase::write, summaries.rows * summaries.columns * Index{sizeof(double)});
  for (Index row = 0; row < job.rows(); ++row) summarize(job, terms, sums.row(row), summaries.row(row));
  const Block band{
      .rows = {0, job.rows()}, .columns = {0, summaries.columns}, .r = MatrixView<const double>(summaries)};
  for (BandSink* sink : run.sinks.bands) sink->write(band);
}

}  // namespace corr
