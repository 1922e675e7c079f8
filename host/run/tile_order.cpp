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

void TileOrder::for_each_touching(Range group, Range panels, const std::function<void(Index, Index)>& visit) const {
  // One other panel after the other meets those of the group that have it among theirs.
  const auto sweep = [group](auto others_for, auto meet) {
    Range others = others_for(group.begin);
    for (Index panel = group.begin + 1; panel < group.end; ++panel) {
      others = {std::min(others.begin, others_for(panel).begin), std::max(others.end, others_for(panel).end)};
    }
    for (Index other = others.begin; other < others.end; ++other) {
      for (Index panel = group.begin; panel < group.end; ++panel) {
        if (others_for(panel).contains(other)) meet(panel, other);
      }
    }
  };
  if (!symmetric_) return sweep([this](Index panel) { return row_of(panel); }, visit);
  const auto before = [&](Index panel) { return others_of(panel, panels)[0]; };
  for (Index panel = group.begin; panel < group.end; ++panel) {
    visit(panel, panel);
    for (Index other = std::max(before(panel).begin, group.begin); other < panel; ++other) visit(other, panel);
  }
  sweep(
      [&](Index panel) {
        return Range{before(panel).begin, group.begin};
      },
      [&](Index panel, Index other) { visit(other, panel); });
  sweep([&](Index panel) { return others_of(panel, panels)[1]; }, visit);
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
