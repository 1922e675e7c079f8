#pragma once

#include <corr/matrix.hpp>
#include <filesystem>
#include <optional>

// The limits that Slurm, systemd and Docker set through cgroups, v1 or v2. Each is the tightest of this process's own
// group and the groups above it, or nothing if none has one. /proc and the cgroup mounts are looked for under `root`.
namespace corr {

/// The CPUs that the quota of CPU time keeps busy, rounded up.
std::optional<Index> control_group_cpus(const std::filesystem::path& root = "/");

/// The memory limit, less what the group's processes hold already. The page cache does not count, since it gives way.
std::optional<Index> control_group_free_bytes(const std::filesystem::path& root = "/");

}  // namespace corr
