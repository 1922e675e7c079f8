#pragma once

#include <corr/matrix.hpp>

namespace corr {

/// The CPUs that this process may run on, or fewer if its control groups' quota pays for fewer.
int available_threads();

/// The memory that this process could take without swapping or passing its control groups' limits.
Index available_host_bytes();

}  // namespace corr
