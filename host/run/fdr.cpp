#include "run/fdr.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/error.hpp>

#include "model/selection.hpp"
#include "run/pair_batches.hpp"

namespace corr {
namespace {

struct Bracket {
  double most_p = -1;
  /// At least as many as pass a filter by most_p.
  Index pairs = 0;
};

/// A p that passes is at most level * rank / pairs, and its rank at most the count up to its bin.
Bracket bracket_cut(const math::Bins& bins, const std::vector<Index>& counts, double level) {
  Bracket bracket;
  Index up_to_bin = 0;
  for (int bin = 0; bin < math::Bins::count; ++bin) {
    up_to_bin += counts[bin];
    if (up_to_bin == 0) continue;
    const double most_p = level * static_cast<double>(up_to_bin) / static_cast<double>(counts.back()) * (1 + 1e-12);
    if (bins.start(bin) <= most_p) bracket = {most_p, up_to_bin};
  }
  return bracket;
}

/// Writes the p of every pair within the bracket, and of a few just past it, and returns how many there are.
Index collect_p_values(const Execution& run, TileFlow& flow, const Bracket& bracket, double* p) {
  Index collected = 0;
  search_pairs(run, flow, with_most_p({}, run.job, bracket.most_p), true, run.writer, [&](Reducer& pairs, Index count) {
    if (collected + count > bracket.pairs) input_changed();
    pairs.read({0, count}, [&](Index first, const Reducer::Values& values) {
      std::ranges::transform(std::get<std::span<const math::KeptPair>>(values), p + collected + first,
                             &math::KeptPair::p);
    });
    collected += count;
  });
  return collected;
}

void sort_in_parallel(double* first, double* last, ThreadPool& pool, const Completion& sorted) {
  if (last - first < 1 << 16) return std::sort(first, last);
  double* middle = first + (last - first) / 2;
  std::nth_element(first, middle, last);
  pool.spawn(sorted, 2, [=, &pool](Index half, int) {
    sort_in_parallel(half == 0 ? first : middle, half == 0 ? middle : last, pool, sorted);
  });
}

}  // namespace

Discoveries::Discoveries(const Execution& run, TileFlow& flow, double level) {
  constexpr int bits_of_an_octave = 5;
  const Histogram histogram{with_most_p({}, run.job, level), math::Bins::up_to_one(bits_of_an_octave), true};
  const std::vector<Index> counts = count_pairs(run, flow, histogram);
  const Bracket bracket = bracket_cut(histogram.bins, counts, level);
  if (bracket.pairs == 0) return;

  const Index bytes = 2 * bracket.pairs * Index{sizeof(double)};
  if (bytes > run.plan.spare_host_bytes) {
    // With more to spend, the planner takes up to a quarter of it.
    const Index needed = std::max(run.plan.host_bytes + bytes, bytes / 3 * 4 + 4);
    throw OutOfMemory(fmt::format("{}: about {} pairs pass FDR {}, and ranking them takes {}; use {}, a "
                                  "lower level, or a threshold or top-k without FDR",
                                  run.job.left->info().name, bracket.pairs, level, format_bytes(bytes),
                                  mention("host_memory", format_budget(needed))),
                      needed);
  }
  table_ = Matrix<double>(2, bracket.pairs);
  double* p = &table_(0, 0);
  double* q = &table_(1, 0);
  const TileFlow::Guard guard(flow);
  const Index collected = collect_p_values(run, flow, bracket, p);
  const Completion sorted;
  flow.watch(sorted);
  run.pool.spawn(sorted, 1, [=, &run](Index, int) { sort_in_parallel(p, p + collected, run.pool, sorted); });
  flow.wait(sorted);

  double least_q = 1;
  for (Index rank = collected; rank > 0; --rank) {
    least_q = std::min(least_q, p[rank - 1] * static_cast<double>(counts.back()) / static_cast<double>(rank));
    q[rank - 1] = least_q;
    if (count_ == 0 && least_q <= level) count_ = rank;
  }
}

double Discoveries::q_value(double p) const {
  const double* values = &table_(0, 0);
  return table_(1, std::lower_bound(values, values + count_ - 1, p) - values);
}

}  // namespace corr
