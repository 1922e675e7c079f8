#pragma once

#include <corr/error.hpp>

#include "arguments/request.hpp"

namespace corr::app {

void run_correlate(const Request& request);
void run_generate(const GenerateRequest& request);
void run_info(const Resources& resources);

}  // namespace corr::app
