#pragma once

#include <memory>
#include <string>

#include "formats/format_handler.hpp"

namespace corr {

/// Edges as a sparse matrix in Matrix Market's coordinate form. Pairs that are listed once make it `symmetric`. Its
/// values are r, or the one field beside row and col that the job asks for; with no such field it is a `pattern`.
/// The header counts the entries, so the file cannot be a pipe.
std::unique_ptr<Output> create_matrix_market_edges(const std::string& path);

}  // namespace corr
