#pragma once

#include <array>
#include <functional>
#include <vector>

#include "model/plan.hpp"

namespace corr {

/// Which tiles a job has, as a run of right panels for each left one. Panels are numbered from 0 on each side.
///
///     two inputs     symmetric     symmetric, within a distance
///     # # # #        # # # #       # # . .
///     # # # #        . # # #       . # # .
///     # # # #        . . # #       . . # #
class TileOrder {
 public:
  TileOrder(const Job& job, Index panel_rows);

  [[nodiscard]] Index left_panels() const { return std::ssize(neighbours_); }
  [[nodiscard]] Index right_panels() const { return right_panels_; }

  /// The right panels of the tiles whose left side is this panel.
  [[nodiscard]] Range row_of(Index panel) const;

  /// Called for one group of these left panels after the other, it visits each tile that has a side among them once.
  /// A panel from outside meets the whole group in one go. A panel meets itself before any other, since the diagonal
  /// tile gives top-k lists their first bars at half the price.
  void for_each_touching(Range group, Range panels, const std::function<void(Index left, Index right)>& visit) const;
  [[nodiscard]] Index count_touching(Range panels) const;

 private:
  /// When symmetric: the panels before and after this one whose tiles with it fall to its turn.
  [[nodiscard]] std::array<Range, 2> others_of(Index panel, Range panels) const;

  bool symmetric_;
  Index right_panels_;
  /// For each left panel, the right ones that may hold a partner of its rows, on both sides of the diagonal.
  std::vector<Range> neighbours_;
};

}  // namespace corr
