#pragma once

#include <corr/data.hpp>
#include <memory>

#include "formats/hdf5/node.hpp"
#include "source/sparse_matrix.hpp"

// What these read must fit the allowance, but is not taken from it.
namespace corr::hdf5 {

/// From a group with SciPy's data, indices and indptr. Its line starts are checked, but not yet its indices.
SparseMatrix read_sparse(const Node& group, Shape shape, bool column_major, Allowance allowance, ThreadPool& pool);

/// A 2-D dataset or its transpose, which stays in its file if it lies there plainly. Adds what it holds to `info`.
std::unique_ptr<Source> open_dense(const Node& dataset, bool transposed, SourceInfo info, Allowance allowance,
                                   ThreadPool& pool);

/// A 1-D dataset of whole numbers.
std::vector<Index> read_integers(const Node& dataset, const Allowance& allowance, ThreadPool& pool);

}  // namespace corr::hdf5
