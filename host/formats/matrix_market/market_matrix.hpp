#pragma once

#include <string>

#include "formats/matrix_market/market_header.hpp"
#include "formats/reading/allowance.hpp"
#include "source/sparse_matrix.hpp"

namespace corr {

/// The entries that follow the header, with their mirror images. They must fit the allowance, but are not taken from
/// it. Throws InputError or OutOfMemory.
SparseMatrix read_market_matrix(TextLines& lines, const MarketHeader& header, const Allowance& allowance,
                                ThreadPool& pool);

}  // namespace corr
