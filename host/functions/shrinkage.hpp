#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "batch/batch_run.hpp"
#include "cpu/reducers/orderless_sum.hpp"

namespace corr {

/// Finds what shrinkage needs from the statistic's blocks: the mean of the diagonal, and Ledoit and Wolf's amount.
class ShrinkageSurvey final : public BlockSink {
 public:
  /// For an estimate it first reads the input. Throws InputError if that has gaps.
  ShrinkageSurvey(const BatchExecution& run, const MemberSurvey::OnHost& on_host);

  void write(const Block& block) override;

  /// After the last block.
  [[nodiscard]] double amount() const;
  [[nodiscard]] double mean_diagonal() const;

 private:
  void read_observations(const BatchExecution& run, const MemberSurvey::OnHost& on_host);
  template <class T>
  void add(const Block& block, MatrixView<const T> values);

  const Job& job_;
  std::vector<double> diagonal_;
  /// Those whose pairs are not NaN.
  Index variables_ = 0;
  Index observations_ = 0;
  /// Scales the matrix to a trace of 1, so that no square overflows. Both sums are on that scale.
  double scale_ = 0;
  double observation_squares_ = 0;
  cpu::OrderlessSum matrix_squares_;
  std::mutex mutex_;
};

}  // namespace corr
