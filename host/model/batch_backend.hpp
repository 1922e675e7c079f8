#pragma once

#include <vector>

#include "model/members.hpp"
#include "model/plan.hpp"

namespace corr {

/// How a batch runs. Its members are taken a group at a time; a mean goes through them once for each tile.
struct BatchPlan {
  enum class Path {
    /// Each member is a job of its own.
    ordinary,
    /// On the CPU, each thread takes whole members.
    threads,
    /// On the GPU, each launch takes a group.
    strided
  };
  /// For Path::strided.
  enum class Kernel { small, fused, cublas };

  Path path = Path::ordinary;
  Kernel kernel = Kernel::cublas;
  /// The device, the threads and the bytes. A panel is all variables of a member, except for a mean.
  Plan plan{};
  /// The most members in a group. Those of one group have the same length, type and number of regressors.
  Index group_size = 1;
  std::vector<Range> groups{};
  /// For Path::strided: how many observations of a series in host memory the GPU holds at once.
  Index staged_columns = 0;
};

/// Takes the members' blocks, in any order and from several threads at once.
class MemberSink {
 public:
  virtual ~MemberSink() = default;
  virtual void write(Index member, const Block& block) = 0;
};

/// What preparing the members found, summed over them. A first member is -1 if there is none.
struct BatchNotes {
  Index missing_cells = 0;
  Index first_with_gaps = -1;
  Index constant_rows = 0;
  Index first_with_constants = -1;
  Index zero_mad_rows = 0;

  static BatchNotes of(const PanelNotes& panel, Index member) {
    return {panel.missing_cells, panel.missing_cells > 0 ? member : -1, panel.constant_rows,
            panel.constant_rows > 0 ? member : -1, panel.zero_mad_rows};
  }

  void add(const BatchNotes& other) {
    const auto earlier = [](Index a, Index b) { return a < 0 || (b >= 0 && b < a) ? b : a; };
    missing_cells += other.missing_cells;
    constant_rows += other.constant_rows;
    zero_mad_rows += other.zero_mad_rows;
    first_with_gaps = earlier(first_with_gaps, other.first_with_gaps);
    first_with_constants = earlier(first_with_constants, other.first_with_constants);
  }
};

/// Whether the notes count the left side, 0, or the right one. A query's rows are among its columns.
inline bool is_noted(const Job& job, int side) { return side == 0 ? job.own_columns.empty() : !job.symmetric; }

/// One batch's work on the CPU or the GPU. Each call takes one of the plan's groups, and returns when it is done.
class BatchBackend {
 public:
  virtual ~BatchBackend() = default;

  /// Gives the sink the members' finished matrices. With Job::gpu_outputs it writes there instead.
  virtual void correlate(Index group, MemberSink& sink) = 0;

  /// Adds the members' values to the tile's mean. The groups come in order, and the first starts afresh.
  virtual void add_to_mean(const Tile& tile, Index group) = 0;
  /// After the last group: gives the sink the tile, or writes it to Job::gpu_outputs. The same tile always gives the
  /// same bits.
  virtual void deliver_mean(const Tile& tile, BlockSink& sink) = 0;

  /// Of all members so far.
  [[nodiscard]] virtual BatchNotes notes() const = 0;
};

/// Members' rows of a result that holds them one below the other, each of `rows` variables.
inline Outputs outputs_of(Outputs all, Range members, Index rows) {
  const Index height = all.upper ? 1 : rows;
  const auto narrow = [&](auto& view) {
    if (view.data == nullptr) return;
    view.data = view.row(members.begin * height);
    view.rows = members.size() * height;
  };
  std::visit(narrow, all.r);
  narrow(all.n);
  narrow(all.p);
  return all;
}

}  // namespace corr
