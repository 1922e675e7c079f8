#pragma once

#include <cuda_runtime_api.h>

#include <corr/input.hpp>
#include <optional>

#include "integer_rows.hpp"
#include "packed_entries.hpp"
#include "views.hpp"

// From a panel as it crossed the bus to rows of values. Each kernel writes every cell of its output.
namespace corr::kernels {

/// Lines of aligned numbers or, without a type, of PLINK's genotypes. A line is a row, or a column if `column_major`.
struct EncodedLines {
  const void* data = nullptr;
  std::optional<ElementType> type;
  bool column_major = false;
  Index pitch_bytes = 0;
};

void decode_lines(const EncodedLines& lines, const RawRows& out, cudaStream_t stream);

/// For genotypes, i8, u8 and boolean, less out.offset. An uncalled genotype becomes IntegerRows::uncalled.
void decode_integers(const EncodedLines& lines, Index rows, Index columns, const IntegerRows& out, cudaStream_t stream);

/// The cells of a panel that are not 0, in any order and each at most once.
struct EncodedEntries {
  /// NarrowEntry or else WideEntry.
  const void* data = nullptr;
  bool narrow = false;
  Index count = 0;
  /// One for each column, or null.
  const double* scales = nullptr;
  bool log2p1 = false;
};

/// The output's rows must be packed.
void decode_entries(const EncodedEntries& entries, const RawRows& out, cudaStream_t stream);

}  // namespace corr::kernels
