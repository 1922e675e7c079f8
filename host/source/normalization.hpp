#pragma once

#include <corr/preparation.hpp>
#include <vector>

#include "source/survey.hpp"

namespace corr {

/// What normalizing does to each sample: to each observation or, where the variables are cells, to each variable.
struct SampleFactors {
  /// For clr, `amounts` are the means of the logarithms. Otherwise they are totals, which become `target`.
  bool clr = false;
  std::vector<double> amounts;
  double target = 0;
};

/// From tallies of the counts, or for clr of their logarithms.
SampleFactors sample_factors(const Normalization& normalization, const SourceInfo& info, const Tallies& tallies);

/// Another host source, normalized in float64. A sparse one stays sparse, except under clr. It must outlive this.
class NormalizedSource : public Source {
 public:
  /// Unless it `keeps_ties`, the decoding of sparse entries multiplies them by rounded scales. They then cross the bus
  /// in half the bytes, but equal shares of different totals may differ in their last bit.
  NormalizedSource(const Source& original, SampleFactors factors, bool keeps_ties);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Range rows, Range columns, void* out, Index stride) const override;
  [[nodiscard]] Encoding encoding() const override { return encoding_; }
  void read_entries(Range rows, Range columns, const EntryConsumer& consume) const override;
  void prefetch() const override { original_.prefetch(); }

 private:
  [[nodiscard]] double normalized(Index row, Index column, double count) const;

  const Source& original_;
  SampleFactors factors_;
  SourceInfo info_;
  Encoding encoding_;
  /// Empty unless the decoding applies them.
  std::vector<double> scales_;
};

}  // namespace corr
