#pragma once

#include <string>

#include "source/source.hpp"

namespace corr {

Index bytes_of(ElementType type);

/// The narrowest float that holds every value of the type; 64-bit integers round to f64.
Precision float_type_for(ElementType type);

/// Converts a piece of a host array of any type, strides and byte order to rows of float_type_for(array.type).
void convert(const Input& array, Range rows, Range columns, void* out, Index stride);

/// An array in host or GPU memory, which the caller keeps alive.
class MemorySource : public Source {
 public:
  MemorySource(const Input& array, std::string name);

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  /// For the owner to add names.
  SourceInfo& edit_info() { return info_; }
  void read(Range rows, Range columns, void* out, Index stride) const final;
  [[nodiscard]] std::optional<Input> view() const override;
  [[nodiscard]] std::unique_ptr<Source> member(Index index) const override;
  [[nodiscard]] Encoding encoding() const override;
  void read_lines(Range rows, Range columns, void* out, Index stride_bytes) const override;

 private:
  Input array_;
  SourceInfo info_;
};

}  // namespace corr
