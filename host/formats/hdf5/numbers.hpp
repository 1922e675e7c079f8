#pragma once

#include "core/thread_pool.hpp"
#include "formats/hdf5/node.hpp"

namespace corr::hdf5 {

/// Reads a whole dataset, whose Node::numbers() is `layout`, row by row into `out`. T is int32, int64, float or double.
/// False if T does not hold every value; `out` is then incomplete.
template <class T>
bool read_numbers(const Node& dataset, const ArrayLayout& layout, T* out, const Allowance& allowance, ThreadPool& pool);

/// Where the dataset's values lie in its file, if they do so plainly and in one run.
std::optional<Index> plain_offset(const Node& dataset, const ArrayLayout& layout);

}  // namespace corr::hdf5
