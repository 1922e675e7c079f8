#include "reference/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "model/function.hpp"
#include "model/members.hpp"
#include "reference/significance.hpp"

namespace corr::reference {

void Findings::compare(Place place, const Reported& reported, const Pair& exact) {
  if (reported.n && !is_mean(job_) && *reported.n != static_cast<double>(exact.n)) {
    add_fault(place, fmt::format("has n = {}, but shares {} observations", *reported.n, exact.n));
  }
  if (std::isfinite(reported.r) && std::isfinite(exact.r)) {
    compare_r(place, reported.r, exact);
  } else if (!std::isnan(reported.r) || !std::isnan(exact.r)) {
    add_fault(place, fmt::format("is {}, but should be {}", reported.r, exact.r));
    return;
  }
  if (reported.p) compare_p(place, reported.r, *reported.p, exact);
}

void Findings::compare_r(Place place, double reported, const Pair& exact) {
  double r = reported;
  double exact_r = exact.r;
  if (!gives_covariances(job_)) {
    const double largest = job_.fisher_z ? std::atanh(fisher_limit) : 1;
    const double rounding =
        !job_.fisher_z ? 0 : 2 * largest * (job_.precision == Precision::f32 ? FLT_EPSILON : DBL_EPSILON);
    if (std::abs(reported) > largest + rounding)
      add_fault(place, fmt::format("is {}, which is out of range", reported));
    if (job_.symmetric && place.row == place.column && reported < largest - rounding) {
      add_fault(place, fmt::format("is {}, but the diagonal should be exactly {}", reported, largest));
    }
  }
  if (job_.fisher_z) {
    r = std::tanh(reported);
    exact_r = std::clamp(exact.r, -fisher_limit, fisher_limit);
  }
  note({r == exact_r ? 0 : std::min(std::abs(r - exact_r) / exact.scale, DBL_MAX), place, r, exact_r});
}

void Findings::compare_p(Place place, double reported_r, double reported_p, Pair exact) {
  // A p-value belongs to the r beside it. Fisher's z or a distance hides that r, so any within the promise will do.
  const bool hides_r = job_.fisher_z || job_.function.distance;
  if (!hides_r) exact.r = reported_r;
  const Interval bounds = p_value_bounds(job_.method, exact, hides_r ? tolerance_of(job_.precision) : 0);
  if (std::isnan(bounds.low) ? !std::isnan(reported_p) : !bounds.contains(reported_p)) {
    add_fault(place, fmt::format("has p = {}, but should have {}", reported_p, p_value(job_.method, exact)));
  }
}

void Findings::note(const Deviation& deviation) {
  if (!worst_ || deviation.error > worst_->error ||
      (deviation.error == worst_->error && deviation.place < worst_->place)) {
    worst_ = deviation;
  }
}

void Findings::add_fault(Place place, std::string what) {
  if (!first_fault_ || place < first_fault_->place) first_fault_ = {place, std::move(what)};
}

void Findings::merge(const Findings& other) {
  pairs_ += other.pairs_;
  if (other.worst_) note(*other.worst_);
  if (other.first_fault_) add_fault(other.first_fault_->place, other.first_fault_->what);
}

std::string Findings::describe(Place place) const {
  const auto name = [](const SourceInfo& info, Index index) {
    return Range{0, info.rows}.contains(index) ? describe_variable(info, index) : std::to_string(index);
  };
  return fmt::format("({}, {})", name(job_.left->info(), place.row), name(job_.right->info(), place.column));
}

Validation Findings::outcome(const std::string& remark) const {
  const double tolerance = tolerance_of(job_.precision);
  Validation outcome{false, worst_ ? worst_->error : 0, pairs_, "validation failed: pair "};
  if (worst_ && worst_->error > tolerance) {
    outcome.summary += fmt::format("{} is {}, but should be {}: an error of {:.2g}, where {:g} is allowed",
                                   describe(worst_->place), worst_->reported, worst_->exact, worst_->error, tolerance);
  } else if (first_fault_) {
    outcome.summary += describe(first_fault_->place) + " " + first_fault_->what;
  } else {
    outcome.passed = true;
    outcome.summary = fmt::format("validation passed: {} pairs recomputed", pairs_);
    if (worst_) {
      outcome.summary += fmt::format("; the largest error is {:.2g}, at {}, where {:g} is allowed", worst_->error,
                                     describe(worst_->place), tolerance);
    }
    outcome.summary += remark;
  }
  return outcome;
}

}  // namespace corr::reference
