#pragma once

#include <optional>

#include "reference/findings.hpp"
#include "reference/recomputer.hpp"

namespace corr::reference {

/// A pair, and a strength that goes with it.
struct Witness {
  Place place;
  double strength = 0;
  double r = undefined;
};

void report_missing(const Witness& pair, Findings& findings);

/// Checks where a density put its cut, which shows only when all edges have come.
class DensityAudit {
 public:
  explicit DensityAudit(const Job& job) : job_(job) {}

  void add_listed(const Edge& edge);
  /// A pair that has no edge, though it surely passes every other criterion, with the least strength that it may have.
  void add_unlisted(const Witness& pair);

  /// With a recomputer it also counts all pairs, to see that the cut keeps the right share of them.
  void finish(Recomputer* recomputer, Findings& findings) const;

 private:
  struct Census {
    Index pairs = 0;
    Index surely_of_the_sign = 0;
    Index surely_above_weakest_listed = 0;
    Index maybe_up_to_unlisted = 0;
  };
  [[nodiscard]] Census count(Recomputer& recomputer) const;

  const Job& job_;
  Index listed_ = 0;
  std::optional<Witness> weakest_listed_;
  std::optional<Witness> strongest_unlisted_;
};

}  // namespace corr::reference
