#pragma once

#include <corr/request.hpp>
#include <optional>
#include <span>

#include "request/preparation_log.hpp"
#include "request/prepared_input.hpp"

namespace corr {

/// The second step to the fourth: normalizes, transforms, and chooses the variables. If filters have chosen among the
/// first input's, it returns the steps that give what they chose from.
std::optional<InputSteps> prepare_variables(const Request& request, std::span<PreparedInput> sides,
                                            PreparationLog& log);

/// The places of the variables that a list keeps, among those that are left. Throws InputError if there are none.
std::vector<Index> listed_variables(const std::string& option, const NameList& list, const SourceInfo& info);

}  // namespace corr
