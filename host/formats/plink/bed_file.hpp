#pragma once

#include <vector>

#include "core/thread_pool.hpp"
#include "files/input_file.hpp"
#include "source/source.hpp"

namespace corr {

/// Some variants of a variant-major .bed file, which stay in it.
class BedFile : public Source {
 public:
  static constexpr Index header_bytes = 3;
  static constexpr Index line_bytes(Index samples) { return ceil_div(samples, 4); }

  /// `lines` are the variants' ascending places in the file, and `info` has their names and loci, and the samples'
  /// names.
  BedFile(InputFile file, std::vector<Index> lines, SourceInfo info);

  /// Leaves out the variants whose rarer allele has a lower frequency among the called genotypes, and counts them.
  Index drop_rarer_than(double frequency, ThreadPool& pool);
  /// Whether the bits after each variant's last sample vary, as they do if the list of samples lacks one to three.
  [[nodiscard]] bool has_genotypes_in_padding() const;
  SourceInfo& edit_info() { return info_; }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Range rows, Range columns, void* out, Index stride) const override;
  [[nodiscard]] Encoding encoding() const override { return GenotypeEncoding{}; }
  void read_lines(Range rows, Range columns, void* out, Index stride_bytes) const override;
  void check_unchanged() const override { file_.check_unchanged(); }

 private:
  /// Calls visit(row, bytes) for each of the rows, with its genotypes from `columns.begin`, a multiple of four, on.
  template <class Visit>
  void for_each_line(Range rows, Range columns, Visit visit) const;

  InputFile file_;
  std::vector<Index> lines_;
  SourceInfo info_;
};

}  // namespace corr
