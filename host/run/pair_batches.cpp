#include "run/pair_batches.hpp"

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

}  // namespace

void input_changed() { throw InputError("the input changed between two passes over it; run again"); }

/// Panel by panel. One whose pairs overflow the batch has had them counted, and is done again in parts that fit.
void search_pairs(const Execution& run, TileFlow& flow, PairSearch wanted, ThreadPool& consuming_thread,
                  const BatchConsumer& consume) {
  std::vector<Index> counts;
  Completion consumed;
  const TileFlow::Guard guard(flow);

  const auto try_rows = [&](Index panel, Range rows) {
    wanted.rows = rows;
    Reducer& search = run.backend.begin(wanted);
    const Range others = flow.order().row_of(panel);
    for (Index other = others.begin; other < others.end; ++other) {
      flow.start(panel, other, [&](const Tile& tile) { return search.consume(tile); });
    }
    flow.drain();
    flow.wait(consumed);
    counts = search.merge();
    const Index count = std::reduce(counts.begin(), counts.end());
    if (count > run.plan.edge_capacity) return false;
    if (count == 0) return true;
    consumed = Completion();
    flow.watch(consumed);
    consuming_thread.spawn(consumed, 1, [&consume, &search, count](Index, int) { consume(search, count); });
    return true;
  };
  for (Index panel = 0; panel < flow.left_panels(); ++panel) {
    if (try_rows(panel, flow.left_rows(panel))) continue;
    const std::vector<Range> parts = parts_that_fit(flow.left_rows(panel), counts, run.plan.edge_capacity);
    flow.expect(std::ssize(parts) * flow.order().row_of(panel).size());
    for (const Range part : parts) {
      if (!try_rows(panel, part)) input_changed();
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
