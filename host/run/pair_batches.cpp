#include "run/pair_batches.hpp"

#include <algorithm>
#include <corr/error.hpp>
#include <numeric>

namespace corr {
namespace {

/// Runs of rows whose pairs each fit, leaving out those that have none.
std::vector<Range> parts_that_fit(Range rows, const std::vector<Index>& counts, Index capacity) {
  std::vector<Range> parts;
  Index room = 0;
  for (Index row = rows.begin; row < rows.end; ++row) {
    const Index count = counts[row - rows.begin];
    if (count == 0) continue;
    if (count > room) {
      parts.push_back({row, row});
      room = capacity;
    }
    parts.back().end = row + 1;
    room -= count;
  }
  return parts;
}

/// How many panels the next search spans, if these many held `count` pairs. It grows in steps, since a search that
/// overflows is done twice. Batches stay small enough for one to be consumed while the next is computed.
Index next_span(const Plan& plan, Index panels, Index count) {
  const Index wanted_pairs = std::min(plan.edge_capacity / 2, mib / 4);
  return std::clamp<Index>(panels * wanted_pairs / std::max<Index>(count, 1), 1,
                           std::min(4 * panels, plan.search_panels));
}

}  // namespace

void input_changed() { throw InputError("the input changed between two passes over it; run again"); }

/// A span of panels at a time. One whose pairs overflow the batch has had them counted, and is done again in parts that
/// fit.
void search_pairs(const Execution& run, TileFlow& flow, PairSearch wanted, ThreadPool& consuming_thread,
                  const BatchConsumer& consume) {
  std::vector<Index> counts;
  Index count = 0;
  Completion consumed;
  const TileFlow::Guard guard(flow);

  const auto for_tiles_of = [&](Range rows, auto visit) {
    for (Index panel = rows.begin / run.plan.panel_rows; panel < ceil_div(rows.end, run.plan.panel_rows); ++panel) {
      const Range others = flow.order().row_of(panel);
      for (Index other = others.begin; other < others.end; ++other) visit(panel, other);
    }
  };
  const auto try_rows = [&](Range rows) {
    wanted.rows = rows;
    Reducer& search = run.backend.begin(wanted);
    for_tiles_of(rows, [&](Index panel, Index other) {
      flow.start(panel, other, [&](const Tile& tile) { return search.consume(tile); });
    });
    flow.drain();
    flow.wait(consumed);
    counts = search.merge();
    count = std::reduce(counts.begin(), counts.end());
    if (count > run.plan.edge_capacity) return false;
    if (count == 0) return true;
    consumed = Completion();
    flow.watch(consumed);
    consuming_thread.spawn(consumed, 1, [&consume, &search, count](Index, int) { consume(search, count); });
    return true;
  };
  for (Index first = 0, span = 1; first < flow.left_panels();) {
    const Range rows{flow.left_rows(first).begin, flow.left_rows(std::min(first + span, flow.left_panels()) - 1).end};
    const bool fits = try_rows(rows);
    first += span;
    span = next_span(run.plan, span, count);
    if (fits) continue;
    const std::vector<Range> parts = parts_that_fit(rows, counts, run.plan.edge_capacity);
    for (const Range part : parts) for_tiles_of(part, [&](Index, Index) { flow.expect(1); });
    for (const Range part : parts) {
      if (!try_rows(part)) input_changed();
    }
  }
  flow.wait(consumed);
}

std::vector<Index> count_pairs(const Execution& run, TileFlow& flow, const Histogram& histogram) {
  std::vector<Index> counts(Histogram::size);
  Reducer& reducer = run.backend.begin(histogram);
  flow.reduce({0, flow.left_panels()}, reducer);
  reducer.merge_into(counts.data());
  return counts;
}

}  // namespace corr
