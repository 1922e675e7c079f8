#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <vector>

#include "gpu/context.hpp"
#include "gpu/layout.hpp"
#include "gpu/panel_stager.hpp"
#include "model/backend.hpp"
#include "rearrange.hpp"

namespace corr::gpu {

class PanelUpload;

/// A prepared panel in its slot, and what the host knows of it.
struct LoadedPanel : Slot {
  Range rows{};
  kernels::PanelSummary summary{};

  [[nodiscard]] kernels::RowList with_gaps() const { return {view.gaps_first, 0, summary.gap_rows}; }
  [[nodiscard]] kernels::RowList without_gaps() const {
    return {summary.gap_rows > 0 ? view.gaps_first : nullptr, summary.gap_rows, view.raw.rows - summary.gap_rows};
  }
  /// Those with gaps first.
  [[nodiscard]] kernels::RowList all() const { return {without_gaps().indices, 0, view.raw.rows}; }
};

kernels::Strided strided(const Input& view);

/// Brings rows from a source into a slot, and prepares them there:
///
///     upload (copy threads) ──► decode ──► stages ──► normalize ──► read the summary
///
/// Panels are prepared in turn, by the prepare thread or the last of many copy threads, so their kernels can share
/// scratch memory.
class PanelLoader {
 public:
  PanelLoader(const Job& job, const Plan& plan, const Layout& layout, Context& context, ThreadPool& pool,
              Timeline& timeline)
      : job_(job),
        plan_(plan),
        layout_(layout),
        context_(context),
        pool_(pool),
        timeline_(timeline),
        stager_(job, layout.scratch, context),
        loaded_(layout.slots.size()) {}

  Completion load(const Panel& panel, const Source& source);

  /// After the load is done.
  [[nodiscard]] const LoadedPanel& operator[](const Panel& panel) const { return loaded_[panel.slot]; }
  [[nodiscard]] PanelNotes notes(const Panel& panel) const;

 private:
  void take_supplied_rows(const Panel& panel);
  void assign_slot(const Panel& panel, const Source& source);
  /// A sparse source's scales in GPU memory, or null. They go up with its first panel.
  const double* scales_of(const Source& source);
  /// `upload` is null for rows that are in GPU memory already. `worker` is given on a copy thread.
  void prepare(const Panel& panel, const Source& source, const PanelUpload* upload, std::optional<int> worker = {});
  /// Queues the kernels that make the products' operands from the slot's values.
  void normalize(const LoadedPanel& slot, const Source& source, cudaStream_t stream) const;
  void read_summary(LoadedPanel& loaded, const Source& source, std::optional<int> worker) const;

  const Job& job_;
  const Plan& plan_;
  const Layout& layout_;
  Context& context_;
  ThreadPool& pool_;
  Timeline& timeline_;
  PanelStager stager_;
  std::mutex preparing_;
  std::vector<LoadedPanel> loaded_;
  std::array<bool, 2> scales_sent_{};
};

}  // namespace corr::gpu
