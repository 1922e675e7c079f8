#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "source/source.hpp"

namespace corr {

/// Indices without repeats, or nothing for all.
using Picks = std::optional<std::vector<Index>>;

std::vector<Index> indices_of(Range range);

/// What is left of a source's shape, names and axis metadata.
SourceInfo info_of_subset(SourceInfo whole, const Picks& variables, const Picks& observations);

/// Some of another host source's variables, in their order, and some of its observations, in any order. It keeps the
/// other's encoding. The other source must outlive it.
class Subset : public Source {
 public:
  Subset(const Source& whole, Picks variables, Picks observations);

  /// What a subset of this source adds to SourceInfo::read_buffer_bytes.
  static Index buffer_bytes(const SourceInfo& whole);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Range rows, Range columns, void* out, Index stride) const override;
  [[nodiscard]] Encoding encoding() const override { return encoding_; }
  void read_lines(Range rows, Range columns, void* out, Index stride_bytes) const override;
  void read_entries(Range rows, Range columns, const EntryConsumer& consume) const override;
  void prefetch() const override { whole_.prefetch(); }
  void check_unchanged() const override { whole_.check_unchanged(); }

 private:
  /// Neighbours along one axis of the subset, and the stretch of the whole that holds them.
  struct Run {
    Range own;
    Range covered;
  };

  class Axis {
   public:
    explicit Axis(Picks picks);

    [[nodiscard]] bool is_whole() const { return !picks_; }
    [[nodiscard]] bool is_monotonic() const { return monotonic_; }
    Index operator[](Index index) const { return picks_ ? (*picks_)[index] : index; }
    /// The longest run from the start of `own` that covers at most `span`, in steps of at most `step`.
    [[nodiscard]] Run first_run(Range own, Index span, Index step) const;
    [[nodiscard]] Range covered(Range own) const;

    /// Makes place_of() work.
    void invert(Index whole_size);
    /// Of one of the whole's indices; -1 if it was not picked.
    [[nodiscard]] std::int32_t place_of(std::int32_t index) const { return picks_ ? places_[index] : index; }

   private:
    Picks picks_;
    bool monotonic_ = true;
    std::vector<std::int32_t> places_;
  };

  void keep_sparse(SparseEncoding& sparse);
  /// How far apart two variables may lie for one read to be cheaper than two.
  [[nodiscard]] Index longest_step() const;
  /// Cuts the piece into runs of rows and of columns whose cover fits the buffer.
  template <class Visit>
  void for_each_run(Range rows, Range columns, Visit visit) const;
  /// `read` fills a buffer with a piece of the whole. With `by_columns`, the lines of that and of `out` are columns.
  template <class T, class Read>
  void gather(Range rows, Range columns, bool by_columns, MatrixView<T> out, Read read) const;
  void gather_genotypes(Range rows, Range columns, MatrixView<std::uint8_t> out) const;

  const Source& whole_;
  SourceInfo info_;
  Axis variables_;
  Axis observations_;
  Encoding encoding_;
  std::vector<Index> entries_before_;
  std::vector<double> scales_;
};

}  // namespace corr
