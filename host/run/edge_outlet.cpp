#include "run/edge_outlet.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/error.hpp>
#include <cstring>
#include <mutex>

#include "model/selection.hpp"

namespace corr {
namespace {

constexpr Index few_observations = 10;

using Pairs = std::span<const math::KeptPair>;

}  // namespace

EdgeOutlet::EdgeOutlet(const Execution& run, Edge* staging, const LastCriteria& criteria)
    : run_(run), staging_(staging), criteria_(criteria), sign_(filter_by_sign(run.job)) {}

bool EdgeOutlet::keeps(const math::KeptPair& pair) const {
  // A method without p-values has NaN, which passes.
  if (pair.p > criteria_.most_p) return false;
  if (!criteria_.cut) return true;
  PairRank rank{sign_.strength(pair.r), pair.row, pair.col};
  if (run_.job.symmetric && rank.row > rank.col) std::swap(rank.row, rank.col);
  return !criteria_.cut->before(rank);
}

Index EdgeOutlet::enough_observations() const { return std::min(few_observations, run_.job.observations()); }

Index EdgeOutlet::convert(Pairs pairs, Edge* out) {
  const Index enough = enough_observations();
  const bool keeps_all = !criteria_.may_drop_pairs();
  Index kept = 0;
  Index thin = 0;
  for (const math::KeptPair& pair : pairs) {
    if (!keeps_all && !keeps(pair)) continue;
    const double q = criteria_.discoveries != nullptr ? criteria_.discoveries->q_value(pair.p) : math::not_a_number;
    out[kept++] = {pair.row, pair.col, pair.r, pair.n, pair.p, q};
    thin += pair.n < enough ? 1 : 0;
  }
  thin_edges_ += thin;
  return kept;
}

std::span<Edge> EdgeOutlet::borrow(Index count) const {
  return run_.sinks.edges.size() == 1 && count > 0 ? run_.sinks.edges.front()->lend(count) : std::span<Edge>{};
}

/// How many pairs are dropped shows only as they are converted, so the pieces are moved together afterwards.
std::span<Edge> EdgeOutlet::convert_and_pack(Reducer& reducer, Range pairs) {
  std::vector<Range> pieces;
  Index count = 0;
  std::mutex mutex;
  reducer.read(pairs, [&](Index first, const Reducer::Values& values) {
    const Index start = first - pairs.begin;
    const Index kept = convert(std::get<Pairs>(values), staging_ + start);
    const std::lock_guard lock(mutex);
    pieces.push_back({start, start + kept});
    count += kept;
  });
  std::ranges::sort(pieces, {}, &Range::begin);
  const std::span<Edge> lent = borrow(count);
  Edge* next = lent.empty() ? staging_ : lent.data();
  for (const Range piece : pieces) {
    if (next != staging_ + piece.begin) std::memmove(next, staging_ + piece.begin, piece.size() * sizeof(Edge));
    next += piece.size();
  }
  return {next - count, next};
}

bool EdgeOutlet::stays_on_gpu() const {
  return run_.sinks.gpu_edges && run_.sinks.edges.size() == 1 && run_.plan.device == Device::gpu &&
         !criteria_.may_drop_pairs() && criteria_.discoveries == nullptr;
}

void EdgeOutlet::deliver(Reducer& reducer, Index count, const std::function<void()>& between) {
  if (count > 0 && stays_on_gpu()) {
    const auto timer = run_.timeline.measure(Phase::write, count * Index{sizeof(Edge)});
    thin_edges_ += reducer.write_edges(count, run_.sinks.gpu_edges(count), enough_observations());
    edges_ += count;
    return;
  }
  const Range pairs{0, count};
  for (Index batch = 0; batch < pairs.pieces(run_.plan.edge_capacity); ++batch) {
    deliver_batch(reducer, pairs.piece(batch, run_.plan.edge_capacity));
    between();
  }
}

void EdgeOutlet::deliver_batch(Reducer& reducer, Range pairs) {
  const auto timer = run_.timeline.measure(Phase::write, pairs.size() * Index{sizeof(Edge)});
  std::span<Edge> edges;
  if (criteria_.may_drop_pairs()) {
    edges = convert_and_pack(reducer, pairs);
  } else {
    edges = borrow(pairs.size());
    if (edges.empty()) edges = {staging_, staging_ + pairs.size()};
    reducer.read(pairs, [&](Index first, const Reducer::Values& values) {
      convert(std::get<Pairs>(values), &edges[first - pairs.begin]);
    });
  }
  if (edges.empty()) return;
  for (EdgeSink* sink : run_.sinks.edges) sink->write(edges);
  edges_ += std::ssize(edges);
}

void EdgeOutlet::summarize(Report& report) const {
  report.edges = edges_;
  if (thin_edges_ == 0) return;
  report.warnings.push_back(
      fmt::format("because of gaps, {} of the {} edges rest on fewer than {} observations; a higher minimum overlap "
                  "would leave them out",
                  thin_edges_.load(), edges_, few_observations));
}

}  // namespace corr
