#pragma once

#include <corr/plan.hpp>
#include <optional>
#include <span>
#include <string>

namespace corr {

struct Shortage {
  bool certain;
  /// The file and the cause, without a remedy.
  std::string message;
};

/// Whether the files, together, pass their disks' free space, or one passes the process's limit on file size.
std::optional<Shortage> find_shortage(std::span<const PlannedFile> files);

}  // namespace corr
