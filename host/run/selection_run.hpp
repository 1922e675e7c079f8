#pragma once

#include "run/executor.hpp"
#include "run/tile_flow.hpp"

namespace corr {

Index selection_bytes(const Plan& plan);

/// Selects edges on the backend, and gives them to the edge sinks in their final order.
void run_selection(const Execution& run, TileFlow& flow, Report& report);

}  // namespace corr
