#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "core/thread_pool.hpp"
#include "formats/matrix_market/market_header.hpp"

namespace corr {

/// The lines of one block of the file. Indices count from 0, and only coordinates have any.
struct MarketEntries {
  std::span<const std::int32_t> rows;
  std::span<const std::int32_t> columns;
  std::span<const double> values;
  /// Whether float32 holds every value exactly.
  bool fit_float;
  /// Whether the rows, or the columns, never fall.
  bool by_row;
  bool by_column;
};

/// Parses the lines after the header on the pool, and hands them over in the file's order on this thread: never more
/// than the header announces. Its buffers take about `buffer_bytes`. Throws InputError.
void read_market_body(TextLines& lines, const MarketHeader& header, ThreadPool& pool, Index buffer_bytes,
                      const std::function<void(const MarketEntries&)>& consume);

}  // namespace corr
