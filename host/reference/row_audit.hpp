#pragma once

#include <corr/edges.hpp>
#include <functional>
#include <limits>
#include <mutex>
#include <queue>
#include <vector>

#include "reference/density_audit.hpp"
#include "reference/findings.hpp"
#include "reference/recomputer.hpp"

namespace corr::reference {

/// Compares one row's edges with all of its exact pairs. Pairs within the accuracy promise of a cut may go either way.
class RowAudit {
 public:
  /// Whether a pair passes FDR and the limit on p in every result that keeps the promise.
  using SurelyDiscovered = std::function<bool(const Pair&)>;

  RowAudit(const Job& job, Index row, std::vector<Edge> edges);

  /// Takes some of the row's pairs, where `position` is the row's in the block. Any thread may call it.
  void compare(const PairBlock& block, Index position, const SurelyDiscovered& surely_discovered, Findings& findings);
  /// After all of its pairs. Returns the strongest that surely lacks its edge, unless a density explains that.
  std::optional<Witness> finish(Findings& findings);

 private:
  struct Partner {
    Index column = -1;
    double strength = std::numeric_limits<double>::lowest();
    double r = undefined;
  };

  /// A criterion on p drops edges from the K strongest, so that a list alone does not show which those were.
  [[nodiscard]] bool needs_ranks() const { return job_.selection.top_k && goes_by_p(); }
  [[nodiscard]] bool goes_by_p() const { return job_.selection.fdr || job_.selection.max_p; }
  void note_strength(double strength);

  const Job& job_;
  Index row_;
  /// By column.
  std::vector<Edge> edges_;
  Partner weakest_listed_;

  std::mutex mutex_;
  /// The strongest partner that surely passes every criterion but top-k and yet has no edge.
  Partner strongest_unlisted_;
  /// If needs_ranks(), the K + 1 largest strengths, least on top.
  std::priority_queue<double, std::vector<double>, std::greater<>> strongest_;
};

}  // namespace corr::reference
