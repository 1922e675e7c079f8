#pragma once

#include <cuda_runtime_api.h>

#include "integer_rows.hpp"

// Pearson, covariance and cosine of small integers. All sums are exact, so a result is rounded only in its last few
// operations, and does not depend on how the work was cut.
namespace corr::kernels {

/// Takes the place of normalize(): fills the panel's stats and summary and the rows' totals, and of genotypes also the
/// squares and the gaps. Of the panel's raw rows it uses only the shape.
void measure_integers(const PanelView& panel, const IntegerRows& rows, math::Moment moment, cudaStream_t stream);

struct IntegerSide {
  const math::RowStats* stats = nullptr;
  const IntegerTotals* totals = nullptr;
  int offset = 0;
};

/// A part of a tile whose sums are complete.
struct IntegerPart {
  IntegerSide left;
  IntegerSide right;
  Index observations = 0;
  Index first_row = 0;
  Index first_column = 0;
  Index rows = 0;
  Index columns = 0;
  IntegerSums sums;
  /// Whether the terms with gaps were summed, for each side that has gaps. If not, a pair with a gap is NaN.
  bool gaps_summed = false;
  /// Whether a pair with a gap is NaN all the same, and only counted.
  bool gaps_propagate = false;
  Index min_overlap = 2;
  math::Moment moment = math::Moment::pearson;
};

/// Writes what the dense product and the path for gaps would: the correlation of a pair without gaps, and the final
/// value and n of the others. Of a diagonal tile it reads the upper half and writes both.
void finish_integers(const IntegerPart& part, const TileView& tile, cudaStream_t stream);

}  // namespace corr::kernels
