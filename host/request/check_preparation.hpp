#pragma once

#include <corr/request.hpp>

namespace corr {

/// Throws UsageError for steps of the preparation that make no sense, or do not go with the rest of the request.
void check_preparation(const Request& request);

}  // namespace corr
