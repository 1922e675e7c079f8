#include "run/selection_run.hpp"

#include <numeric>
#include <optional>

#include "model/selection.hpp"
#include "run/density.hpp"
#include "run/edge_outlet.hpp"
#include "run/pair_batches.hpp"

namespace corr {
namespace {

/// The runs of panels whose top-k lists are held together. When all lists fit there is one, and each pair is computed
/// once for both of its rows.
std::vector<Range> list_groups(const Plan& plan, const TileFlow& flow) {
  const Range panels{0, flow.left_panels()};
  const Index step = ceil_div(plan.list_rows, plan.panel_rows);
  std::vector<Range> groups;
  for (Index group = 0; group < panels.pieces(step); ++group) groups.push_back(panels.piece(group, step));
  return groups;
}

void select_top_k(const Execution& run, TileFlow& flow, const math::Filter& filter, EdgeOutlet& outlet) {
  for (const Range panels : list_groups(run.plan, flow)) {
    const Range rows{flow.left_rows(panels.begin).begin, flow.left_rows(panels.end - 1).end};
    Reducer& lists = run.backend.begin(TopLists{rows, filter, edges_need_p(run.job)});
    flow.reduce(panels, lists);
    const std::vector<Index> lengths = lists.merge();
    outlet.deliver(lists, std::reduce(lengths.begin(), lengths.end()), [&] { flow.report_progress(); });
  }
}

void expect_passes(const Execution& run, TileFlow& flow) {
  const Selection& selection = run.job.selection;
  const Index passes = (selection.fdr ? 2 : 0) + (selection.density ? 2 : 0) + (selection.top_k ? 0 : 1);
  flow.expect(passes * flow.order().count_touching({0, flow.left_panels()}));
  if (!selection.top_k) return;
  for (const Range panels : list_groups(run.plan, flow)) flow.expect(flow.order().count_touching(panels));
}

}  // namespace

Index selection_bytes(const Plan& plan) { return plan.edge_capacity * Index{sizeof(Edge)}; }

void run_selection(const Execution& run, TileFlow& flow, Report& report) {
  const Selection& selection = run.job.selection;
  const TileFlow::Guard guard(flow);
  expect_passes(run, flow);

  math::Filter filter = filter_by_threshold(run.job);
  math::RankRange ranks;
  if (selection.density) {
    const std::optional<math::PairRank> cut = find_density_cut(run, flow, *selection.density);
    if (!cut) return;
    ranks.last = *cut;
    report.cut = cut->strength;
    filter.least_strength = std::max(filter.least_strength, cut->strength);
  }
  double most_p = selection.max_p.value_or(1);
  std::optional<Discoveries> discoveries;
  std::span<const math::KeptPair> known_pairs;
  if (selection.fdr) {
    most_p = std::min(most_p, discoveries.emplace(run, flow, *selection.fdr).most_p());
    if (most_p < 0) return;
    known_pairs = discoveries->ranked_pairs();
  }
  filter = with_most_p(filter, run.job, most_p);

  // A search applies every criterion by itself, and top-k lists only the strength.
  const bool drops_pairs = selection.top_k ? most_p < 1 || selection.density : !known_pairs.empty();
  EdgeOutlet outlet(run, static_cast<Edge*>(run.memory), discoveries ? &*discoveries : nullptr,
                    drops_pairs ? std::optional(LastCriteria{filter, ranks}) : std::nullopt);
  if (selection.top_k) {
    select_top_k(run, flow, filter, outlet);
  } else if (!known_pairs.empty()) {
    outlet.deliver(known_pairs, [&] { flow.report_progress(); });
  } else {
    ThreadPool calling_thread(0);
    search_pairs(run, flow, {.rows = {}, .filter = filter, .p_values = edges_need_p(run.job), .ranks = ranks},
                 outlet.stays_on_gpu() ? calling_thread : run.writer,
                 [&](Reducer& pairs, Index count) { outlet.deliver(pairs, count); });
  }
  outlet.summarize(report);
}

}  // namespace corr
