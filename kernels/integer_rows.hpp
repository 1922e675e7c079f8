#pragma once

#include <cstdint>

#include "views.hpp"

// What the exact product of small integers works on. It needs no CUDA header, so that any build can plan with it.
namespace corr::kernels {

/// Over the values that a row has.
struct IntegerTotals {
  std::int64_t values;
  std::int64_t squares;
};

/// A panel as int8, padded with zeros to `depth`.
///
/// Only genotypes can have gaps. Their rows are [values | squares | gaps]: the first two hold 0 at a gap, where the
/// third holds 1. A product with the partner's gaps then gives what a pair must take off the row's own totals.
struct IntegerRows {
  enum class Part { values, squares, gaps };
  /// Rows start at multiples of this, and cuBLAS multiplies them in groups of `row_group`.
  static constexpr Index alignment = 128;
  static constexpr Index row_group = 4;
  /// Marks an uncalled genotype between decoding and measure_integers.
  static constexpr std::int8_t uncalled = -1;

  std::int8_t* data = nullptr;
  Index depth = 0;
  bool genotypes = false;
  /// What was subtracted from each value to fit it into int8.
  int offset = 0;
  IntegerTotals* totals = nullptr;

  [[nodiscard]] CORR_HOST_DEVICE Index stride() const { return genotypes ? 3 * depth : depth; }
  [[nodiscard]] CORR_HOST_DEVICE std::int8_t* row(Index index, Part part = Part::values) const {
    return data + index * stride() + static_cast<int>(part) * depth;
  }
};

/// The products of a part of the left rows, named first, with a part of the right ones.
enum class IntegerTerm { values_values, values_gaps, squares_gaps, gaps_values, gaps_squares, gaps_gaps, count };

/// int32 sums for up to `rows` x `columns` pairs, as [term][split][row][column]. A row is split into equal stretches of
/// observations, which keeps the sums from overflowing and gives a small tile enough work to fill the GPU.
struct IntegerSums {
  /// No product is above 128 * 128 = 2^14, so int32 holds the sum of fewer than 2^17.
  static constexpr Index longest_split = (1 << 17) - IntegerRows::alignment;

  std::int32_t* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index splits = 0;

  [[nodiscard]] CORR_HOST_DEVICE Index split_step() const { return rows * columns; }
  [[nodiscard]] CORR_HOST_DEVICE std::int32_t* of(IntegerTerm term) const {
    return data + static_cast<int>(term) * splits * split_step();
  }
};

}  // namespace corr::kernels
