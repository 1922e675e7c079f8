#pragma once

#include <corr/report.hpp>
#include <string>
#include <vector>

namespace corr::app {

/// For --dry-run.
std::string describe_plan(const RunPlan& plan);

/// The lines of the table of phases.
std::vector<std::string> phase_table(const Report& report);

/// "300 x 300", "12 edges".
std::string describe_result(const Report& report, bool upper);

/// A run's last line: what was written, its size and its files.
std::string describe_written(const std::string& what, const Report& report);

}  // namespace corr::app
