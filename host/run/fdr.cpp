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

/// Writes the p of every pair within the bracket, and the pair itself unless `kept` is null. Returns their number.
Index collect_p_values(const Execution& run, TileFlow& flow, const Bracket& bracket, double* p, math::KeptPair* kept) {
  Index collected = 0;
  const PairSearch search{.rows = {}, .filter = with_most_p({}, run.job, bracket.most_p)};
  search_pairs(run, flow, search, run.writer, [&](Reducer& pairs, Index count) {
    if (collected + count > bracket.pairs) input_changed();
    pairs.read({0, count}, [&](Index first, const Reducer::Values& values) {
      const auto some = std::get<std::span<const math::KeptPair>>(values);
      std::ranges::transform(some, p + collected + first, &math::KeptPair::p);
      if (kept != nullptr) std::ranges::copy(some, kept + collected + first);
    });
    collected += count;
  });
  return collected;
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
  const bool keeps_pairs =
      !run.job.selection.top_k && bytes + bracket.pairs * Index{sizeof(math::KeptPair)} <= run.plan.spare_host_bytes;
  if (keeps_pairs) room_for_pairs_ = Matrix<math::KeptPair>(1, bracket.pairs);
  // The row for q holds the p-values until they are sorted.
  double* q = &table_(1, 0);
  const TileFlow::Guard guard(flow);
  const Index collected = collect_p_values(run, flow, bracket, q, room_for_pairs_.data());
  if (keeps_pairs) ranked_ = {room_for_pairs_.data(), static_cast<std::size_t>(collected)};
  p_ = SortedPValues({q, q + collected}, &table_(0, 0), run.pool);

  double least_q = 1;
  for (Index rank = collected; rank > 0; --rank) {
    least_q = std::min(least_q, p_[rank - 1] * static_cast<double>(counts.back()) / static_cast<double>(rank));
    q[rank - 1] = least_q;
    if (count_ == 0 && least_q <= level) count_ = rank;
  }
}

}  // namespace corr
