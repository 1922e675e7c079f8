#pragma once

#include <atomic>
#include <optional>
#include <span>

#include "run/executor.hpp"
#include "run/fdr.hpp"

namespace corr {

/// What pairs have yet to pass, because they come from top-k lists or from the ranking of p-values.
struct LastCriteria {
  /// Its most_p applies to the exact p.
  math::Filter filter;
  math::RankRange ranks;
};

/// Turns a reducer's pairs into edges, and hands them to the sinks. One thread at a time may use it.
class EdgeOutlet {
 public:
  /// `staging` has room for Plan::edge_capacity edges. `discoveries` is null without FDR.
  EdgeOutlet(const Execution& run, Edge* staging, const Discoveries* discoveries,
             const std::optional<LastCriteria>& criteria);

  /// Whether edges go straight to Sinks::gpu_edges, so that deliver() belongs on the caller's thread.
  [[nodiscard]] bool stays_on_gpu() const;
  /// All `count` pairs of a merged reducer. It calls `between` after each batch.
  void deliver(
      Reducer& reducer, Index count, const std::function<void()>& between = [] {});
  void deliver(std::span<const math::KeptPair> pairs, const std::function<void()>& between);

  void summarize(Report& report) const;

 private:
  /// As Reducer::read.
  using Read = std::function<void(Range pairs, const Reducer::Take& take)>;

  /// Whether every pair becomes an edge as it is, for one taker.
  [[nodiscard]] bool passes_pairs_on() const;
  void fill_host_arrays(Reducer& reducer, Index count, const std::function<void()>& between);
  void deliver_on_host(const Read& read, Index count, const std::function<void()>& between);
  void deliver_batch(const Read& read, Range pairs);
  [[nodiscard]] Index enough_observations() const;
  [[nodiscard]] bool keeps(const LastCriteria& criteria, const math::KeptPair& pair) const;
  /// Returns how many of the pairs it keeps.
  Index convert(std::span<const math::KeptPair> pairs, Edge* out);
  std::span<Edge> convert_and_pack(const Read& read, Range pairs);
  [[nodiscard]] std::span<Edge> borrow(Index count) const;

  const Execution& run_;
  Edge* staging_;
  const Discoveries* discoveries_;
  std::optional<LastCriteria> criteria_;
  Index edges_ = 0;
  std::atomic<Index> thin_edges_ = 0;
};

}  // namespace corr
