#pragma once

#include <corr/request.hpp>

namespace corr {

/// The part of check() that concerns the inputs and how they are read.
void check_inputs(const Request& request);

/// All of check(), except that the result need go nowhere.
void check_for_planning(const Request& request);

}  // namespace corr
