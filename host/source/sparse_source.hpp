#pragma once

#include <memory>

#include "source/source.hpp"
#include "source/sparse_matrix.hpp"

namespace corr {

/// Checks the matrix, and completes `info` with its shape, type, order and bytes. Throws InputError.
std::unique_ptr<Source> make_sparse_source(SparseMatrix matrix, SourceInfo info, ThreadPool& pool);

}  // namespace corr
