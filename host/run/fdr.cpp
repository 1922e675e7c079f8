#include "run/fdr.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/error.hpp>

#include "model/selection.hpp"
#include "run/benjamini_hochberg.hpp"
#include "run/pair_batches.hpp"

namespace corr {
namespace {

/// Writes the p of every pair within the bracket, and the pair itself unless `kept` is null. Returns their number.
Index collect_p_values(const Execution& run, TileFlow& flow, const FdrBracket& bracket, double* p,
                       math::KeptPair* kept) {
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
  const Histogram histogram{with_most_p({}, run.job, level), bins_of_p_values(), true};
  const std::vector<Index> counts = count_pairs(run, flow, histogram);
  const FdrBracket bracket = bracket_fdr(counts, counts.back(), level);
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

  write_q_values({&table_(0, 0), static_cast<std::size_t>(collected)}, counts.back(), q);
  count_ = std::upper_bound(q, q + collected, level) - q;
}

}  // namespace corr
