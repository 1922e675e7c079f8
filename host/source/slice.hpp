#pragma once

#include <memory>

#include "source/staged_source.hpp"

namespace corr {

/// A rectangle of another source, in host or GPU memory or in a file. It has no names, which would take longer to copy
/// than a small matrix takes to compute.
class Slice : public Source, public ZeroMadNotes {
 public:
  /// `whole` must outlive it, unless the pointer owns it.
  Slice(std::shared_ptr<const Source> whole, Range rows, Range columns);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  /// For the owner to add names.
  SourceInfo& edit_info() { return info_; }
  void read(Range rows, Range columns, void* out, Index stride) const override;
  [[nodiscard]] std::optional<Input> view() const override;
  void prefetch() const override { whole_->prefetch(); }
  [[nodiscard]] bool had_zero_mad(Index row) const override { return corr::had_zero_mad(*whole_, first_row_ + row); }

 private:
  std::shared_ptr<const Source> whole_;
  Index first_row_;
  Index first_column_;
  SourceInfo info_;
};

/// A pointer that does not own the source. Threads can copy it without contending for a count.
inline std::shared_ptr<const Source> borrowed(const Source& source) { return {std::shared_ptr<void>(), &source}; }

}  // namespace corr
