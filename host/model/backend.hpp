#pragma once

#include <array>
#include <span>

#include "core/thread_pool.hpp"
#include "math/selection.hpp"
#include "model/job.hpp"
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
};

/// Takes unordered edges from several threads at once.
class FoundSink {
 public:
  virtual ~FoundSink() = default;
  virtual void add(std::span<const math::Found> found) = 0;
};

struct PHistogram {
  /// The pairs that are not NaN.
  Index pairs = 0;
  std::array<Index, math::p_bins> bins{};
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

  /// Gives the sink the tile's pairs in `rows` that pass the filter, with n and p; when symmetric, only row < col.
  virtual Completion find_pairs(const Tile& tile, Range rows, const math::Filter& filter, FoundSink& sink) = 0;

  /// Starts vacant top-k lists of Job::list_size() entries for `rows`, which are whole panels.
  virtual void open_lists(Range rows) = 0;
  /// Offers the pairs that are strong enough to the open lists of the left rows and, when symmetric, of the right
  /// rows. A row is never offered to itself, nor any pair twice. Filter::most_p is not applied.
  virtual Completion offer_to_lists(const Tile& tile, const math::Filter& filter) = 0;
  /// Copies some of the open lists, unsorted and with p filled in, once their tiles are done.
  virtual void read_lists(Range rows, math::Found* out) = 0;

  /// Adds the tile's pairs to the job's histogram; when symmetric, only row < col. Those that pass the filter are
  /// binned by the same lower bound on p that find_pairs filters by.
  virtual Completion count_p_values(const Tile& tile, const math::Filter& filter) = 0;
  virtual PHistogram read_histogram() = 0;

  /// Called once after all work has succeeded, to put what is still pending into the timeline.
  virtual void finish() {}
};

[[noreturn]] void covariance_out_of_range(const Job& job);

}  // namespace corr
