#pragma once

#include <array>
#include <corr/export.hpp>
#include <corr/function.hpp>
#include <corr/options.hpp>
#include <corr/plan.hpp>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace corr {

enum class Phase { startup, allocate, read, upload, normalize, multiply, download, write, free };

inline constexpr std::array<std::string_view, 9> phase_names{"startup",  "allocate", "read",  "upload", "normalize",
                                                             "multiply", "download", "write", "free"};

struct PhaseCost {
  /// Wall time during which the phase was active on any thread or stream. Phases overlap.
  double ms = 0;
  /// Bytes handled; for multiply, two operations for each observation of each pair.
  double amount = 0;
};

/// A stretch of activity, in ms from the start of the job.
struct Span {
  Phase phase;
  double begin_ms;
  double end_ms;
};

/// What the comparison with the float64 reference found.
struct Validation {
  bool passed = true;
  /// The largest error of a correlation; of a covariance, relative to the two standard deviations. Always finite.
  double max_error = 0;
  /// How many pairs were recomputed.
  Index pairs = 0;
  /// One line for the user, which starts with "validation passed" or "validation failed" and names the worst place.
  std::string summary;
  double ms = 0;
};

struct Report {
  Device device = Device::cpu;
  /// "tensor", "sgemm" or "dgemm"; "exact" for Kendall, which counts in integers.
  std::string math;
  Index rows = 0;
  Index columns = 0;
  double total_ms = 0;
  Index pinned_bytes = 0;
  Index peak_gpu_bytes = 0;
  Index peak_host_bytes = 0;
  /// How many pinned or GPU allocations this job made.
  Index gpu_allocations = 0;
  std::array<PhaseCost, phase_names.size()> phases{};
  std::vector<Span> timeline;
  Index missing_cells = 0;
  Index constant_rows = 0;
  Index edges = 0;
  /// Sentences for the user: missing cells and constant rows, edges that rest on few observations.
  std::vector<std::string> warnings;
  RunPlan plan{};
  std::optional<Validation> validation{};
  /// How messages call the files that were written, and their size together.
  std::vector<std::string> files{};
  Index bytes_written = 0;
  /// With Selection::density, the strength of the weakest pair that it keeps, if any.
  std::optional<double> cut{};
  /// With MatrixFunction::shrink, the amount. Where the members of a stack each have their own, those are listed.
  std::optional<double> shrinkage{};
  std::vector<double> member_shrinkages{};
  std::optional<SoftThreshold> soft_threshold{};

  PhaseCost& operator[](Phase phase) { return phases[static_cast<std::size_t>(phase)]; }
  const PhaseCost& operator[](Phase phase) const { return phases[static_cast<std::size_t>(phase)]; }
};

/// As the report's file has it.
CORR_API std::string to_json(const Report& report);

}  // namespace corr
