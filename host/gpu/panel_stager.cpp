#include "gpu/panel_stager.hpp"

#include <vector>

#include "row_stages.hpp"
#include "sort_rows.hpp"

namespace corr::gpu {
namespace {

template <class T>
void send_array(T* to, std::span<const T> from, cudaStream_t stream) {
  if (!from.empty())
    check(cudaMemcpyAsync(to, from.data(), from.size_bytes(), cudaMemcpyHostToDevice, stream), "upload");
}

}  // namespace

math::Weights weights_on_gpu(const Job& job, const Scratch& scratch) {
  return job.weights != nullptr ? job.weights->view_of(scratch.stages.weights) : math::Weights{};
}

PanelStager::PanelStager(const Job& job, const Scratch& scratch, Context& context)
    : job_(job), scratch_(scratch), context_(context) {
  if (job.weights != nullptr) send_array(scratch.stages.weights, job.weights->arrays(), stream());
  send_array(scratch.stages.own_columns, job.own_columns, stream());
  const RowStages* stages = stages_of(job);
  if (stages != nullptr && stages->basis) send_array(scratch.stages.basis, stages->basis->values(), stream());
}

void PanelStager::stage(const StagedSource& source, Slot& slot) const {
  const RowStages& stages = source.stages();
  const StageScratch& room = scratch_.stages;
  const math::Weights weights = weights_on_gpu(job_, scratch_);
  kernels::RawRows& rows = slot.view.raw;
  const kernels::RawRows staged{slot.staged, true, rows.rows, rows.columns, rows.columns};
  if (stages.fills_gaps) {
    kernels::fill_gaps(rows, weights, staged, room.filled, stream());
    rows = staged;
  }
  if (stages.ranks || stages.notes_zero_mad) {
    const kernels::PanelView before{.raw = rows, .stats = room.biweights, .operand = {}, .ranks = room.ranks};
    check(kernels::sort_rows(before, scratch_.sort, stream()), "sort rows");
  }
  if (stages.basis) {
    math::Basis basis = stages.basis->view();
    basis.values = room.basis;
    kernels::regress_rows(rows, room.ranks.span, basis, weights, room.regression, staged, stream());
  }
  rows = staged;
}

void PanelStager::keep_unweighted(const Source& source, Range rows, const kernels::PanelView& panel) const {
  if (job_.method != Method::bicor) return;
  if (const StagedSource* staged = as_staged(source)) {
    if (!staged->stages().notes_zero_mad) return;
  } else {
    // A window of residuals was staged on the host, which has the notes.
    if (job_.regressors == 0) return;
    std::vector<math::RowStats> before(rows.size());
    for (Index i = 0; i < rows.size(); ++i) before[i].centring.cutoff = had_zero_mad(source, rows.begin + i) ? 0 : 1;
    send_array<math::RowStats>(scratch_.stages.biweights, before, stream());
  }
  kernels::keep_unweighted(scratch_.stages.biweights, panel.stats, rows.size(), stream());
}

void PanelStager::note_filled(const StagedSource& source, Range rows) const {
  if (!source.stages().fills_gaps) return;
  std::vector<std::int32_t> filled(rows.size());
  cudaStream_t own = context_.summary_stream.get();
  check(cudaMemcpyAsync(filled.data(), scratch_.stages.filled, std::span(filled).size_bytes(), cudaMemcpyDeviceToHost,
                        own),
        "download");
  check(cudaStreamSynchronize(own), "download");
  for (Index i = 0; i < rows.size(); ++i) source.note_filled(rows.begin + i, filled[i]);
}

}  // namespace corr::gpu
