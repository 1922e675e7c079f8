#include "run/edge_outlet.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <corr/error.hpp>
#include <corr/merging.hpp>
#include <cstring>
#include <mutex>

#include "model/edge_fields.hpp"

namespace corr {
namespace {

constexpr Index few_observations = 10;

using Pairs = std::span<const math::KeptPair>;

std::string describe_thin_edges(Index thin, Index edges) {
  return fmt::format(
      "because of gaps, {} of the {} edges rest on fewer than {} observations; a higher minimum overlap would leave "
      "them out",
      thin, edges, few_observations);
}

}  // namespace

std::optional<std::string> warning_of_short_overlaps(std::span<const std::int32_t> n, Index observations) {
  const Index thin =
      std::ranges::count_if(n, [&](Index count) { return count < std::min(few_observations, observations); });
  return thin > 0 ? std::optional(describe_thin_edges(thin, std::ssize(n))) : std::nullopt;
}

EdgeOutlet::EdgeOutlet(const Execution& run, Edge* staging, const Discoveries* discoveries,
                       const std::optional<LastCriteria>& criteria)
    : run_(run), staging_(staging), discoveries_(discoveries), criteria_(criteria) {}

bool EdgeOutlet::keeps(const LastCriteria& criteria, const math::KeptPair& pair) const {
  // A method without p-values has NaN, which passes.
  if (pair.p > criteria.filter.most_p) return false;
  math::PairRank rank{criteria.filter.strength(pair.r), pair.row, pair.col};
  if (run_.job.symmetric && rank.row > rank.col) std::swap(rank.row, rank.col);
  return rank.strength >= criteria.filter.least_strength && criteria.ranks.contains(rank);
}

Index EdgeOutlet::enough_observations() const { return std::min(few_observations, run_.job.observations()); }

Index EdgeOutlet::convert(Pairs pairs, Edge* out) {
  const Index enough = enough_observations();
  Index kept = 0;
  Index thin = 0;
  for (const math::KeptPair& pair : pairs) {
    if (criteria_ && !keeps(*criteria_, pair)) continue;
    const double q = discoveries_ != nullptr ? discoveries_->q_value(pair.p) : math::not_a_number;
    out[kept++] = {pair.row, pair.col, run_.job.function.distance ? 1 - pair.r : pair.r, pair.n, pair.p, q};
    thin += pair.n < enough ? 1 : 0;
  }
  thin_edges_ += thin;
  return kept;
}

std::span<Edge> EdgeOutlet::borrow(Index count) const {
  return run_.sinks.edges.size() == 1 && count > 0 ? run_.sinks.edges.front()->lend(count) : std::span<Edge>{};
}

/// How many pairs are dropped shows only as they are converted, so the pieces are moved together afterwards.
std::span<Edge> EdgeOutlet::convert_and_pack(const Read& read, Range pairs) {
  std::vector<Range> pieces;
  std::mutex mutex;
  read(pairs, [&](Index first, const Reducer::Values& values) {
    const Index start = first - pairs.begin;
    const Index kept = convert(std::get<Pairs>(values), staging_ + start);
    const std::lock_guard lock(mutex);
    pieces.push_back({start, start + kept});
  });
  std::ranges::sort(pieces, {}, &Range::begin);
  std::vector<Index> starts{0};
  for (const Range piece : pieces) starts.push_back(starts.back() + piece.size());
  const auto move_piece = [&](Index index, Edge* to) {
    std::memmove(to + starts[index], staging_ + pieces[index].begin, pieces[index].size() * sizeof(Edge));
  };
  if (const std::span<Edge> lent = borrow(starts.back()); !lent.empty()) {
    run_.pool.for_each(std::ssize(pieces), [&](Index index, int) { move_piece(index, lent.data()); });
    return lent;
  }
  for (Index index = 0; index < std::ssize(pieces); ++index) move_piece(index, staging_);
  return {staging_, staging_ + starts.back()};
}

bool EdgeOutlet::passes_pairs_on() const {
  return run_.sinks.edges.size() == 1 && !criteria_ && discoveries_ == nullptr;
}

bool EdgeOutlet::stays_on_gpu() const {
  return run_.sinks.gpu_edges && run_.plan.device == Device::gpu && passes_pairs_on() && !run_.job.function.distance;
}

void EdgeOutlet::fill_host_arrays(Reducer& reducer, Index count, const std::function<void()>& between) {
  const std::vector<FieldArray> fields = wanted_fields(run_.sinks.host_edges(count), count);
  if (!fields.empty() && fields.front().array.memory != Memory::host) {
    throw UsageError("the arrays for edges must be in host memory");
  }
  const auto split = [&](Index first, const Reducer::Values& values) {
    const Pairs pairs = std::get<Pairs>(values);
    std::array<Edge, 256> edges;
    for (std::size_t done = 0; done < pairs.size(); done += edges.size()) {
      const Pairs some = pairs.subspan(done, std::min(edges.size(), pairs.size() - done));
      const std::span converted(edges.data(), convert(some, edges.data()));
      for (const FieldArray& field : fields) field.pack(converted, field.place_of(first + static_cast<Index>(done)));
    }
  };
  const auto timer = run_.timeline.measure(Phase::write, count * Index{sizeof(Edge)});
  const Range all{0, count};
  for (Index batch = 0; batch < all.pieces(run_.plan.edge_capacity); ++batch) {
    reducer.read(all.piece(batch, run_.plan.edge_capacity), split);
    between();
  }
  edges_ += count;
}

void EdgeOutlet::deliver(Reducer& reducer, Index count, const std::function<void()>& between) {
  if (count > 0 && stays_on_gpu()) {
    const auto timer = run_.timeline.measure(Phase::write, count * Index{sizeof(Edge)});
    thin_edges_ += reducer.write_edges(count, run_.sinks.gpu_edges(count), enough_observations());
    edges_ += count;
    return;
  }
  // A search has many batches, which the caller would have to join.
  if (count > 0 && run_.sinks.host_edges && run_.job.selection.top_k && passes_pairs_on()) {
    return fill_host_arrays(reducer, count, between);
  }
  deliver_on_host([&](Range pairs, const Reducer::Take& take) { reducer.read(pairs, take); }, count, between);
}

void EdgeOutlet::deliver(Pairs pairs, const std::function<void()>& between) {
  constexpr Index step = 1 << 13;
  const auto read = [&](Range wanted, const Reducer::Take& take) {
    run_.pool.for_each(wanted.pieces(step), [&](Index piece, int) {
      const Range some = wanted.piece(piece, step);
      take(some.begin, pairs.subspan(some.begin, some.size()));
    });
  };
  deliver_on_host(read, std::ssize(pairs), between);
}

void EdgeOutlet::deliver_on_host(const Read& read, Index count, const std::function<void()>& between) {
  const Range pairs{0, count};
  for (Index batch = 0; batch < pairs.pieces(run_.plan.edge_capacity); ++batch) {
    deliver_batch(read, pairs.piece(batch, run_.plan.edge_capacity));
    between();
  }
}

void EdgeOutlet::deliver_batch(const Read& read, Range pairs) {
  const auto timer = run_.timeline.measure(Phase::write, pairs.size() * Index{sizeof(Edge)});
  std::span<Edge> edges;
  if (criteria_) {
    edges = convert_and_pack(read, pairs);
  } else {
    edges = borrow(pairs.size());
    if (edges.empty()) edges = {staging_, staging_ + pairs.size()};
    read(pairs, [&](Index first, const Reducer::Values& values) {
      convert(std::get<Pairs>(values), &edges[first - pairs.begin]);
    });
  }
  if (edges.empty()) return;
  for (EdgeSink* sink : run_.sinks.edges) sink->write(edges);
  edges_ += std::ssize(edges);
}

void EdgeOutlet::summarize(Report& report) const {
  report.edges = edges_;
  if (thin_edges_ > 0) report.warnings.push_back(describe_thin_edges(thin_edges_, edges_));
}

}  // namespace corr
