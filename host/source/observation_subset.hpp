#pragma once

#include <vector>

#include "source/source.hpp"

namespace corr {

/// Some of another host source's observations, in any order. The other source must outlive it.
class ObservationSubset : public Source {
 public:
  ObservationSubset(const Source& whole, std::vector<Index> kept);

  /// What a subset of this source adds to SourceInfo::read_buffer_bytes.
  static Index buffer_bytes(const SourceInfo& whole);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Range rows, Range columns, void* out, Index stride) const override;
  void prefetch() const override { whole_.prefetch(); }
  void check_unchanged() const override { whole_.check_unchanged(); }

 private:
  const Source& whole_;
  std::vector<Index> kept_;
  SourceInfo info_;
};

}  // namespace corr
