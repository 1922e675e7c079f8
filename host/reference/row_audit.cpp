#include "reference/row_audit.hpp"

#include <algorithm>

#include "model/function.hpp"
#include "model/selection.hpp"
#include "reference/strength.hpp"

namespace corr::reference {

RowAudit::RowAudit(const Job& job, Index row, std::vector<Edge> edges)
    : job_(job), row_(row), edges_(std::move(edges)) {
  if (!edges_.empty()) {
    weakest_listed_ = {edges_.back().col, strength_of(edges_.back().r, job.selection.sign), edges_.back().r};
  }
  std::sort(edges_.begin(), edges_.end(), [](const Edge& a, const Edge& b) { return a.col < b.col; });
}

void RowAudit::compare(const PairBlock& block, Index position, const SurelyDiscovered& surely_discovered,
                       Findings& findings) {
  const Selection& selection = job_.selection;
  const bool list_is_full = selection.top_k && std::ssize(edges_) >= *selection.top_k;
  const Index first = std::max(block.columns.begin, job_.symmetric && !selection.top_k ? row_ + 1 : 0);
  auto edge = std::partition_point(edges_.begin(), edges_.end(), [&](const Edge& e) { return e.col < first; });
  const bool has_p = edges_need_p(job_);
  const std::lock_guard lock(mutex_);
  for (Index column = first; column < block.columns.end; ++column) {
    if (job_.symmetric && column == row_) continue;
    const Pair& pair = block(position, column);
    const double strength = strength_of(pair.r, selection.sign);
    findings.add_pairs(1);
    if (needs_ranks()) note_strength(strength);
    if (edge != edges_.end() && edge->col == column) {
      const auto n = changes_values(job_) ? std::nullopt : std::optional<double>(edge->n);
      findings.compare({row_, column}, {edge->r, n, has_p ? std::optional(edge->p) : std::nullopt}, pair);
      for (++edge; edge != edges_.end() && edge->col == column; ++edge) {
        findings.add_fault({row_, column}, "is listed twice");
      }
      continue;
    }
    const double least = strength_bounds(pair, selection.sign, tolerance_of(job_.precision)).low;
    if (least > strongest_unlisted_.strength && (!list_is_full || least > weakest_listed_.strength) &&
        is_strong_enough(least, selection) && (!goes_by_p() || surely_discovered(pair))) {
      strongest_unlisted_ = {column, least, pair.r};
    }
  }
}

void RowAudit::note_strength(double strength) {
  if (std::isnan(strength)) return;
  const bool full = std::ssize(strongest_) > job_.list_size();
  if (full && strength <= strongest_.top()) return;
  if (full) strongest_.pop();
  strongest_.push(strength);
}

std::optional<Witness> RowAudit::finish(Findings& findings) {
  const Partner& partner = strongest_unlisted_;
  const auto unlisted =
      partner.column >= 0 ? std::optional(Witness{{row_, partner.column}, partner.strength, partner.r}) : std::nullopt;
  if (!needs_ranks() || std::ssize(strongest_) <= job_.list_size()) return unlisted;
  const double tolerance = tolerance_of(job_.precision);
  const double runner_up = strongest_.top() + tolerance;
  strongest_.pop();
  if (!edges_.empty() && weakest_listed_.strength < strongest_.top() - tolerance) {
    findings.add_fault({row_, weakest_listed_.column}, "is listed, but is not among its row's strongest");
  }
  return partner.strength > runner_up ? unlisted : std::nullopt;
}

}  // namespace corr::reference
