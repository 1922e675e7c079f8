#pragma once

#include <corr/request.hpp>

namespace corr {

/// Refuses what a result with a first axis cannot be or go to.
void check_stacked_outputs(const Request& request);
/// All that is known of a batch before any input is opened.
void check_batch(const Request& request);

}  // namespace corr
