#include "reference/validate_stack.hpp"

#include <fmt/core.h>

#include "reference/findings.hpp"
#include "reference/recomputer.hpp"
#include "source/slice.hpp"

namespace corr::reference {

StackValidator::StackValidator(const Job& job, const Effort& effort) : job_(job), effort_(effort) {
  constexpr Index sampled_pairs = Index{1} << 18;
  constexpr Index pairs_worth_threads = Index{1} << 14;
  const Index pairs = job.rows() * job.partners();
  const Index sampled = std::clamp<Index>(sampled_pairs / pairs, 4, 256);
  members_ = spread_sample(job.stacked, effort.coverage == Coverage::full ? job.stacked : sampled);
  if (pairs < pairs_worth_threads) effort_.threads = 1;
}

MemberJob StackValidator::job_of(Index member) const {
  MemberJob one = job_.members->job(job_, member, whole_tile(job_));
  one.job.delivery = job_.delivery;
  return one;
}

void StackValidator::write(const Block& band) {
  while (checked_ < std::ssize(members_)) {
    const Index member = members_[checked_];
    const Index first = member * job_.rows();
    const Range rows{std::max(band.rows.begin, first), std::min(band.rows.end, first + job_.rows())};
    if (rows.empty()) return;
    if (!watched_) {
      watched_job_ = job_of(member);
      watched_.emplace(watched_job_.job, effort_);
    }
    watched_->write(rows_of(band, rows, first));
    if (rows.end < first + job_.rows()) return;
    add(member, watched_->finish());
    watched_.reset();
  }
}

void StackValidator::check(const Written& written) {
  const Index height = job_.delivery == Delivery::upper_bands ? 1 : job_.rows();
  for (const Index member : members_) {
    const auto own = [&](const Source* all) -> std::unique_ptr<Source> {
      if (all == nullptr) return nullptr;
      return std::make_unique<Slice>(borrowed(*all), Range{member * height, (member + 1) * height},
                                     Range{0, all->info().columns});
    };
    const std::array planes{own(written.r), own(written.n), own(written.p)};
    add(member, validate_written(job_of(member).job, effort_, {planes[0].get(), planes[1].get(), planes[2].get()}));
  }
}

void StackValidator::add(Index member, const Validation& found) {
  ++checked_;
  pairs_ += found.pairs;
  if (worst_member_ >= 0 && (!worst_.passed || (found.passed && found.max_error <= worst_.max_error))) return;
  worst_ = found;
  worst_member_ = member;
}

Validation StackValidator::finish() {
  if (worst_.passed && checked_ < std::ssize(members_)) {
    add(members_[checked_], {.passed = false, .summary = "validation failed: a matrix was never delivered"});
  }
  Validation all = worst_;
  all.pairs = pairs_;
  const std::string place = job_.members->describe(worst_member_);
  all.summary = !all.passed
                    ? fmt::format("{}, in {}", worst_.summary, place)
                    : fmt::format(
                          "validation passed: {} pairs of {} recomputed; the largest error is {:.2g}, "
                          "in {}, where {:g} is allowed",
                          pairs_, counted(checked_, "member"), all.max_error, place, tolerance_of(job_.precision));
  return all;
}

}  // namespace corr::reference
