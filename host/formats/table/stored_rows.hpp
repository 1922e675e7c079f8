#pragma once

#include <memory>
#include <vector>

#include "core/range.hpp"

namespace corr::table {

/// A matrix whose height is not known ahead: runs of rows that stay where they were first put, so that growing
/// never needs room for two copies.
class StoredRows {
 public:
  explicit StoredRows(Index width = 0) : width_(width) {}

  /// Room for some rows, which become part of the matrix only through append().
  double* reserve(Index rows);
  void append(const double* run, Index rows);

  /// Copies a piece to `out`, turned on its side if `transposed`.
  void read(Range rows, Range columns, bool transposed, double* out, Index stride) const;

 private:
  struct Run {
    Range rows;
    const double* values;
  };

  Index width_;
  std::vector<Run> runs_;
  std::vector<Matrix<double>> slabs_;
  Index used_in_slab_ = 0;
  Index reserved_ = 0;
};

}  // namespace corr::table
