#pragma once

#include <corr/request.hpp>
#include <span>

#include "request/preparation_log.hpp"
#include "request/prepared_input.hpp"

namespace corr {

/// The first step, for one input or two: chooses the observations, pairs those of two inputs, and where order matters
/// puts the oldest first. Throws InputError if nothing is left or the inputs do not fit each other.
void arrange_observations(const Request& request, std::span<PreparedInput> sides, PreparationLog& log);

Transform second_transform(const Preparation& preparation);

/// Whether either input's transform compares an observation with an earlier one.
bool takes_differences(const Preparation& preparation);

/// Whether the result depends on the order of the observations.
bool needs_oldest_first(const Request& request);

}  // namespace corr
