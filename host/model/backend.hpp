#pragma once

#include "core/thread_pool.hpp"
#include "model/job.hpp"
#include "model/reducer.hpp"
#include "model/sinks.hpp"
#include "source/source.hpp"

namespace corr {

/// Prepared rows in one of the backend's Plan::panel_slots.
struct Panel {
  Index slot = 0;
  Range rows;
};

/// The pairs of one panel with another. In a symmetric job, left never lies after right.
struct Tile {
  Panel left;
  Panel right;
  /// A symmetric job's panel against itself.
  bool diagonal = false;
  /// Which of the Plan::tile_buffers it may use.
  Index buffer = 0;
};

/// What preparing a panel found. Places are indices into the source, or -1.
struct PanelNotes {
  Index missing_cells = 0;
  Index first_missing_row = -1;
  Index first_missing_column = -1;
  /// Rows with at least one value, and smallest equal to largest.
  Index constant_rows = 0;
  Index first_constant_row = -1;
  /// For bicor, which leaves them unweighted.
  Index zero_mad_rows = 0;
};

/// One job's work on the CPU or the GPU. It decides nothing: the executor calls it from one thread, and promises to
/// start a tile only after its panels' loads are done, and to reuse a slot or a tile buffer only after all work on it
/// is done. Work may finish in any order. The same tile always gives the same bits.
///
/// A covariance that the result's type cannot hold fails its tile with covariance_out_of_range().
class Backend {
 public:
  virtual ~Backend() = default;

  /// Reads and prepares the source's rows.
  virtual Completion load(const Panel& panel, const Source& source) = 0;
  /// After the load is done.
  virtual PanelNotes notes(const Panel& panel) = 0;

  /// Computes finished values, and gives them to the sink in blocks. Of a diagonal tile it gives exactly symmetric
  /// squares on the diagonal, and the blocks right of them. With Job::gpu_outputs it writes there instead.
  virtual Completion correlate(const Tile& tile, BlockSink& sink) = 0;

  /// Starts a reduction that the job needs. The backend has one reducer of each kind, which starts afresh.
  virtual Reducer& begin(const Reduction& reduction) = 0;

  /// Called once after all work has succeeded, to put what is still pending into the timeline.
  virtual void finish() {}
};

[[noreturn]] void covariance_out_of_range(const Job& job);

}  // namespace corr
