#pragma once

#include <corr/input.hpp>

namespace corr::gpu {

/// A plain, waiting copy from any GPU's memory, after the stream's earlier work. It is for what only the host can do
/// with such data, as checking it, and not for a job's own transfers.
void copy_to_host(void* to, const void* from, Index bytes, void* stream);

/// The same the other way, into one row from packed values.
void copy_to_gpu(const Input& row, const void* from);

}  // namespace corr::gpu
