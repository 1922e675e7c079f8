#include "run/tile_order.hpp"

#include <algorithm>

#include "model/neighbourhood.hpp"

namespace corr {

TileOrder::TileOrder(const Job& job, Index panel_rows)
    : symmetric_(job.symmetric),
      right_panels_(ceil_div(job.partners(), panel_rows)),
      neighbours_(ceil_div(job.rows(), panel_rows), Range{0, right_panels_}) {
  const Neighbourhood near(job);
  if (near.admits_all()) return;
  // Widened so that both ends ascend even if the places do not, the right panels' extents can be bisected.
  std::vector<Range> extents;
  for (Index panel = 0; panel < right_panels_; ++panel) {
    extents.push_back(
        Neighbourhood::extent_of(near.column_places(), Range{0, job.partners()}.piece(panel, panel_rows)));
    if (panel > 0) extents[panel].end = std::max(extents[panel].end, extents[panel - 1].end);
  }
  for (Index panel = right_panels_ - 1; panel > 0; --panel) {
    extents[panel - 1].begin = std::min(extents[panel - 1].begin, extents[panel].begin);
  }
  const auto count_while = [&](auto holds) { return std::ranges::partition_point(extents, holds) - extents.begin(); };
  for (Index panel = 0; panel < left_panels(); ++panel) {
    const Range own = Neighbourhood::extent_of(near.row_places(), Range{0, job.rows()}.piece(panel, panel_rows));
    neighbours_[panel] = {count_while([&](Range other) { return other.end <= own.begin - near.distance(); }),
                          count_while([&](Range other) { return other.begin < own.end + near.distance(); })};
  }
}

Range TileOrder::row_of(Index panel) const {
  return {symmetric_ ? panel : neighbours_[panel].begin, neighbours_[panel].end};
}

std::array<Range, 2> TileOrder::others_of(Index panel, Range panels) const {
  const Range near = neighbours_[panel];
  return {Range{near.begin, panel}, Range{panels.end, std::max(near.end, panels.end)}};
}

void TileOrder::for_each_touching(Range panels, const std::function<void(Index, Index)>& visit) const {
  for (Index panel = panels.begin; panel < panels.end; ++panel) {
    if (!symmetric_) {
      for (Index other = row_of(panel).begin; other < row_of(panel).end; ++other) visit(panel, other);
      continue;
    }
    const auto [before, after] = others_of(panel, panels);
    visit(panel, panel);
    for (Index other = before.begin; other < before.end; ++other) visit(other, panel);
    for (Index other = after.begin; other < after.end; ++other) visit(panel, other);
  }
}

Index TileOrder::count_touching(Range panels) const {
  Index count = 0;
  for (Index panel = panels.begin; panel < panels.end; ++panel) {
    const auto [before, after] = others_of(panel, panels);
    count += symmetric_ ? 1 + before.size() + after.size() : row_of(panel).size();
  }
  return count;
}

}  // namespace corr
