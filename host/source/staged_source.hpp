#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "source/basis.hpp"
#include "source/source.hpp"
#include "source/weights.hpp"

namespace corr {

/// The steps of the preparation that take a whole row at a time, in this order.
struct RowStages {
  bool fills_gaps = false;
  /// Before a regression, which would break ties: for Spearman and for bicor.
  bool ranks = false;
  bool notes_zero_mad = false;
  /// Each may be null.
  std::shared_ptr<const RegressionBasis> basis{};
  std::shared_ptr<const ObservationWeights> weights{};

  [[nodiscard]] bool change_values() const { return fills_gaps || basis; }
};

/// Residuals that remember what bicor needs to know of the values before them.
class ZeroMadNotes {
 public:
  virtual ~ZeroMadNotes() = default;
  /// Of a row that has been read.
  [[nodiscard]] virtual bool had_zero_mad(Index row) const = 0;
};

/// Another source after the stages, in float64. Anybody can read() it, which runs them on the host. The backends take
/// the other source instead, in the pieces and the encoding that suit it, and run them as they prepare a panel.
class StagedSource : public Source, public ZeroMadNotes {
 public:
  StagedSource(std::shared_ptr<const Source> unstaged, RowStages stages);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void prefetch() const override { unstaged_->prefetch(); }
  void check_unchanged() const override { unstaged_->check_unchanged(); }

  [[nodiscard]] const Source& unstaged() const { return *unstaged_; }
  [[nodiscard]] const RowStages& stages() const { return stages_; }
  /// The unstaged source, or a copy of it if it lies in GPU memory.
  [[nodiscard]] virtual const Source& unstaged_on_host() const = 0;
  /// Runs the stages in place, on whole rows of the unstaged source from `first_row` on.
  virtual void stage(Index first_row, MatrixView<double> values) const = 0;

  [[nodiscard]] bool had_zero_mad(Index row) const override { return notes_[row].zero_mad; }
  /// Among the rows that have been staged.
  [[nodiscard]] Index filled_cells() const;
  void note_filled(Index row, std::int32_t gaps) const { notes_[row].filled = gaps; }

 protected:
  void note_zero_mad(Index row, bool zero) const { notes_[row].zero_mad = zero; }
  void add_read_buffer(Index bytes) { info_.read_buffer_bytes += bytes; }

 private:
  /// Whoever stages a row writes them, and always the same.
  struct RowNotes {
    std::atomic<std::int32_t> filled = 0;
    std::atomic<bool> zero_mad = false;
  };

  std::shared_ptr<const Source> unstaged_;
  RowStages stages_;
  SourceInfo info_;
  mutable std::vector<RowNotes> notes_;
};

/// Null if it is none.
const StagedSource* as_staged(const Source& source);
/// The source itself, if it is not staged.
const Source& before_stages(const Source& source);
/// False for a source without such notes.
bool had_zero_mad(const Source& source, Index row);
/// A copy of the original's values, with the original's notes if it has any.
std::shared_ptr<const Source> with_notes_of(std::shared_ptr<const Source> original, std::shared_ptr<const Source> copy);

}  // namespace corr
