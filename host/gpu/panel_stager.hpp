#pragma once

#include "gpu/context.hpp"
#include "gpu/layout.hpp"

namespace corr::gpu {

/// Runs a source's stages on its panels, between their decoding and their normalizing, on the prepare stream.
class PanelStager {
 public:
  /// Sends up the job's weights, basis and own columns. The GPU must be current.
  PanelStager(const Job& job, const Scratch& scratch, Context& context);

  /// Queues the stages, after which the slot's raw rows are the staged ones.
  void stage(const StagedSource& source, Slot& slot) const;
  /// For bicor, once the rows are sorted: queues that those stay unweighted whose MAD was 0 before a regression.
  void keep_unweighted(const Source& source, Range rows, const kernels::PanelView& panel) const;
  /// Once the panel is prepared: tells the source how many gaps were filled.
  void note_filled(const StagedSource& source, Range rows) const;

 private:
  [[nodiscard]] cudaStream_t stream() const { return context_.prepare_stream.get(); }

  const Job& job_;
  const Scratch& scratch_;
  Context& context_;
};

/// The job's weights in GPU memory, if it has any.
math::Weights weights_on_gpu(const Job& job, const Scratch& scratch);

}  // namespace corr::gpu
