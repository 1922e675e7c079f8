#pragma once

#include <optional>
#include <vector>

#include "model/members.hpp"
#include "reference/validate.hpp"

namespace corr::reference {

/// Checks a result with a first axis: all its members, or with Coverage::sample some that are spread over it, each as
/// one matrix is checked. It takes either bands, or the written result.
class StackValidator : public BandSink {
 public:
  /// The job must outlive it.
  StackValidator(const Job& job, const Effort& effort);

  void write(const Block& band) override;
  /// The members lie one below the other; with Delivery::upper_bands each is one row.
  void check(const Written& written);
  Validation finish();

 private:
  [[nodiscard]] MemberJob job_of(Index member) const;
  void add(Index member, const Validation& found);

  const Job& job_;
  Effort effort_;
  std::vector<Index> members_;
  /// How many of those are checked.
  Index checked_ = 0;
  MemberJob watched_job_;
  std::optional<MatrixValidator> watched_;
  Index pairs_ = 0;
  /// The first member that failed, or else the one with the largest error.
  Validation worst_;
  Index worst_member_ = -1;
};

}  // namespace corr::reference
