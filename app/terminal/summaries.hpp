#pragma once

#include <corr/report.hpp>
#include <span>
#include <string>
#include <vector>

#include "files/room.hpp"
#include "model/plan.hpp"
#include "reference/validate.hpp"

namespace corr::app {

/// What a finished run has to tell.
struct RunRecord {
  const Job& job;
  Plan plan;
  Report report;
  std::optional<reference::Outcome> validation{};
  double validation_ms = 0;
};

/// For --dry-run.
std::string describe_plan(const Job& job, const Plan& plan, std::span<const PlannedFile> files);

/// The lines of the table of phases.
std::vector<std::string> phase_table(const RunRecord& run);

/// For --report.
std::string report_json(const RunRecord& run);

}  // namespace corr::app
