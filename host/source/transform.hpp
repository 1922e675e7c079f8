#pragma once

#include <corr/preparation.hpp>

#include "source/source.hpp"

namespace corr {

/// Whether it compares an observation with an earlier one.
bool depends_on_order(Transform transform);

/// Another host source, transformed along each variable in float64. The other source must outlive it.
///
/// All but log2p1 compare an observation with the one before: the result is one shorter, takes the later one's name,
/// and is missing where either is. For a value outside the transform's domain read() throws an InputError that names
/// its place, since calling it missing would silently change the statistic.
class TransformedSource : public Source {
 public:
  TransformedSource(const Source& original, Transform transform);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Range rows, Range columns, void* out, Index stride) const override;
  /// log2p1 keeps a sparse source sparse, and leaves the logarithms to the decoding.
  [[nodiscard]] Encoding encoding() const override;
  void read_entries(Range rows, Range columns, const EntryConsumer& consume) const override;
  void prefetch() const override { original_.prefetch(); }

 private:
  const Source& original_;
  Transform transform_;
  SourceInfo info_;
};

}  // namespace corr
