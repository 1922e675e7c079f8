#include "reference/density_audit.hpp"

#include <fmt/core.h>

#include <mutex>

#include "reference/strength.hpp"

namespace corr::reference {

void report_missing(const Witness& pair, Findings& findings) {
  findings.add_fault(pair.place, fmt::format("is missing from the edges, with r = {}", pair.r));
}

void DensityAudit::add_listed(const Edge& edge) {
  ++listed_;
  const double strength = strength_of(edge.r, job_.selection.sign);
  if (!weakest_listed_ || strength < weakest_listed_->strength)
    weakest_listed_ = {{edge.row, edge.col}, strength, edge.r};
}

void DensityAudit::add_unlisted(const Witness& pair) {
  if (!strongest_unlisted_ || pair.strength > strongest_unlisted_->strength) strongest_unlisted_ = pair;
}

DensityAudit::Census DensityAudit::count(Recomputer& recomputer) const {
  const Selection only_sign{.sign = job_.selection.sign};
  const double weakest = weakest_listed_ ? weakest_listed_->strength : undefined;
  const double unlisted = strongest_unlisted_ ? strongest_unlisted_->strength : undefined;
  Census census;
  std::mutex mutex;
  recomputer.for_each_pair_block([&](const PairBlock& block) {
    const std::lock_guard lock(mutex);
    for (Index i = block.rows.begin; i < block.rows.end; ++i) {
      for (Index j = std::max(block.columns.begin, job_.symmetric ? i + 1 : 0); j < block.columns.end; ++j) {
        if (std::isnan(block(i, j).r)) continue;
        const Interval strength = strength_bounds(block(i, j), only_sign.sign, tolerance_of(job_.precision));
        ++census.pairs;
        census.surely_of_the_sign += is_strong_enough(strength.low, only_sign) ? 1 : 0;
        census.surely_above_weakest_listed += strength.low > weakest ? 1 : 0;
        census.maybe_up_to_unlisted += strength.high >= unlisted ? 1 : 0;
      }
    }
  });
  return census;
}

void DensityAudit::finish(Recomputer* recomputer, Findings& findings) const {
  if (strongest_unlisted_ && weakest_listed_ && strongest_unlisted_->strength > weakest_listed_->strength) {
    return report_missing(*strongest_unlisted_, findings);
  }
  if (recomputer == nullptr) return;
  const Selection& selection = job_.selection;
  const Census census = count(*recomputer);
  const Index wanted = std::llrint(selection.density.value_or(1) * static_cast<double>(census.pairs));
  if (strongest_unlisted_ && census.maybe_up_to_unlisted <= wanted) {
    return report_missing(*strongest_unlisted_, findings);
  }
  if (weakest_listed_ && census.surely_above_weakest_listed >= wanted) {
    return findings.add_fault(weakest_listed_->place,
                              fmt::format("is listed, but is not among the {} strongest", wanted));
  }
  const bool alone = !selection.top_k && !selection.threshold && !selection.fdr && !selection.max_p;
  if (alone && (listed_ > wanted || listed_ < std::min(wanted, census.surely_of_the_sign))) {
    findings.add_fault(weakest_listed_.value_or(Witness{}).place,
                       fmt::format("is the weakest of {} edges, but the density asks for {}", listed_, wanted));
  }
}

}  // namespace corr::reference
