#pragma once

#include <mutex>
#include <vector>

#include "gpu/context.hpp"
#include "gpu/layout.hpp"
#include "model/backend.hpp"
#include "rearrange.hpp"

namespace corr::gpu {

/// A prepared panel, and what the host knows of it.
struct LoadedPanel {
  kernels::PanelView view;
  kernels::PanelSummary summary{};

  [[nodiscard]] kernels::RowList with_gaps() const { return {view.gaps_first, 0, summary.gap_rows}; }
  [[nodiscard]] kernels::RowList without_gaps() const {
    return {summary.gap_rows > 0 ? view.gaps_first : nullptr, summary.gap_rows, view.raw.rows - summary.gap_rows};
  }
  /// Those with gaps first.
  [[nodiscard]] kernels::RowList all() const { return {without_gaps().indices, 0, view.raw.rows}; }
};

kernels::Strided strided(const Input& view);

/// Brings rows from a source into a slot, and prepares them there.
class PanelLoader {
 public:
  PanelLoader(const Job& job, const Layout& layout, Context& context, ThreadPool& pool, Timeline& timeline)
      : job_(job), layout_(layout), context_(context), pool_(pool), timeline_(timeline), loaded_(layout.slots.size()) {}

  Completion load(const Panel& panel, const Source& source);

  /// After the load is done.
  [[nodiscard]] const LoadedPanel& operator[](const Panel& panel) const { return loaded_[panel.slot]; }
  [[nodiscard]] PanelNotes notes(const Panel& panel) const;

 private:
  void upload(const Panel& panel, const Source& source, const Pieces::Piece& piece, int lane);
  void prepare(const Panel& panel, const Source& source, int lane);

  const Job& job_;
  const Layout& layout_;
  Context& context_;
  ThreadPool& pool_;
  Timeline& timeline_;
  std::vector<LoadedPanel> loaded_;
  /// One panel's kernels share the sort's scratch, so they are queued without another's between them.
  std::mutex queueing_;
};

}  // namespace corr::gpu
