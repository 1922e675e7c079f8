#pragma once

#include "run/executor.hpp"
#include "run/tile_flow.hpp"

namespace corr {

Index summary_bytes(const Job& job);

/// Sums over every variable's partners on the backend, and gives the band sinks one band of double: a row for each
/// variable, and a column for each of Selection::summary.
void run_summary(const Execution& run, TileFlow& flow);

}  // namespace corr
