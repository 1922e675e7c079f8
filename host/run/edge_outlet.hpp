#pragma once

#include <atomic>
#include <optional>
#include <span>

#include "run/density.hpp"
#include "run/executor.hpp"
#include "run/fdr.hpp"

namespace corr {

/// The criteria that reducers apply only roughly, or not at all to a top-k list.
struct LastCriteria {
  double most_p = math::infinity;
  /// The last pair that the density keeps.
  std::optional<PairRank> cut{};
  /// Null without FDR.
  const Discoveries* discoveries = nullptr;

  [[nodiscard]] bool may_drop_pairs() const { return most_p < 1 || cut; }
};

/// Turns a reducer's pairs into edges, and hands them to the sinks. One thread at a time may use it.
class EdgeOutlet {
 public:
  /// `staging` has room for Plan::edge_capacity edges.
  EdgeOutlet(const Execution& run, Edge* staging, const LastCriteria& criteria);

  /// Whether edges go straight to Sinks::gpu_edges, so that deliver() belongs on the caller's thread.
  [[nodiscard]] bool stays_on_gpu() const;
  /// All `count` pairs of a merged reducer. It calls `between` after each batch.
  void deliver(
      Reducer& reducer, Index count, const std::function<void()>& between = [] {});

  void summarize(Report& report) const;

 private:
  void deliver_batch(Reducer& reducer, Range pairs);
  [[nodiscard]] Index enough_observations() const;
  [[nodiscard]] bool keeps(const math::KeptPair& pair) const;
  /// Returns how many of the pairs it keeps.
  Index convert(std::span<const math::KeptPair> pairs, Edge* out);
  std::span<Edge> convert_and_pack(Reducer& reducer, Range pairs);
  [[nodiscard]] std::span<Edge> borrow(Index count) const;

  const Execution& run_;
  Edge* staging_;
  LastCriteria criteria_;
  math::Filter sign_;
  Index edges_ = 0;
  std::atomic<Index> thin_edges_ = 0;
};

}  // namespace corr
