#pragma once

#include <corr/source.hpp>
#include <cstdint>
#include <memory>
#include <vector>

// A data frame keeps each column apart, in a type of its own. It is read where it lies, a piece at a time.
namespace corr::python {

/// A run of a column's cells in someone else's host memory.
struct Chunk {
  enum class Storage {
    /// As `values` describes them.
    elements,
    /// One bit for each cell, from `first_bit` of values.data on.
    bits,
    /// Little-endian signed integers of values.column_stride_bytes, to be divided by `divisor`.
    decimals,
    /// None: every cell is missing.
    nothing
  };

  /// One row.
  Input values;
  Storage storage = Storage::elements;
  double divisor = 1;
  /// Arrow's way to mark gaps: a bit for each cell, from `first_bit` on, that is 0 where it is missing.
  const std::uint8_t* validity = nullptr;
  Index first_bit = 0;
  /// pandas' way: a row of bytes that are 1 where the cell is missing.
  Input mask{};
};

class Column {
 public:
  /// The owner keeps the chunk's memory alive.
  void append(const Chunk& chunk, std::shared_ptr<const void> owner);

  [[nodiscard]] Index size() const { return ends_.empty() ? 0 : ends_.back(); }
  /// The narrowest float that loses nothing.
  [[nodiscard]] Precision type() const { return type_; }
  [[nodiscard]] bool is_float64() const { return is_float64_; }

  /// Writes the cells side by side, with NaN for gaps. Float is float or double, and no narrower than type().
  template <class Float>
  void read(Range cells, Float* out) const;

 private:
  std::vector<Chunk> chunks_;
  std::vector<Index> ends_;
  std::vector<std::shared_ptr<const void>> owners_;
  Precision type_ = Precision::f32;
  bool is_float64_ = false;
};

/// The columns are its variables or, if info.column_major, its observations. It fills in the shape and the types.
std::shared_ptr<const Source> source_of_columns(std::vector<Column> columns, SourceInfo info);

}  // namespace corr::python
