#pragma once

#include <corr/matrix.hpp>

namespace corr::gpu {

/// A plain, waiting copy from any GPU's memory, after the stream's earlier work. It is for what only the host can do
/// with such data, as checking it, and not for a job's own transfers.
void copy_to_host(void* to, const void* from, Index bytes, void* stream);

}  // namespace corr::gpu
