#include "core/control_groups.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "core/range.hpp"

namespace corr {
namespace {

namespace fs = std::filesystem;

bool lists(const std::string& comma_separated, const std::string& name) {
  return ("," + comma_separated + ",").find("," + name + ",") != std::string::npos;
}

/// This process's group in one hierarchy.
struct Membership {
  bool version_1 = false;
  fs::path group;
};

/// A line of /proc/self/cgroup is "id:controllers:group". That of v2 lists no controllers: it has all that v1 has not.
std::optional<Membership> membership(const fs::path& root, const std::string& controller) {
  std::optional<Membership> unified;
  std::ifstream file(root / "proc/self/cgroup");
  for (std::string id, controllers, group;
       std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, group);) {
    if (lists(controllers, controller)) return Membership{true, group};
    if (controllers.empty()) unified = Membership{false, group};
  }
  return unified;
}

/// mountinfo writes a space or a backslash in a path as a backslash and three octal digits.
fs::path unescaped(std::string text) {
  for (std::size_t at = text.find('\\'); at < text.size() && text.size() - at > 3; at = text.find('\\', at + 1)) {
    int code = 0;
    std::from_chars(text.data() + at + 1, text.data() + at + 4, code, 8);
    text.replace(at, 4, 1, static_cast<char>(code));
  }
  return text;
}

/// The folders of this process's group and of those above it, as far up as they are mounted.
std::vector<fs::path> group_folders(const fs::path& root, const std::string& controller) {
  const std::optional<Membership> member = membership(root, controller);
  std::vector<fs::path> folders;
  std::ifstream mounts(root / "proc/self/mountinfo");
  // A line is "id parent device top-group mount-point ... - type source options".
  for (std::string line; member && std::getline(mounts, line);) {
    const std::size_t tail = line.find(" - cgroup");
    if (tail == std::string::npos) continue;
    std::string other, top, mount_point, type, options;
    std::istringstream(line) >> other >> other >> other >> top >> mount_point;
    std::istringstream(line.substr(tail)) >> other >> type >> other >> options;
    if (member->version_1 ? type != "cgroup" || !lists(options, controller) : type != "cgroup2") continue;
    // A container mounts only the part of the hierarchy from its own group down.
    const fs::path below = member->group.lexically_relative(unescaped(top));
    if (below.empty() || *below.begin() == "..") continue;
    folders.push_back(root / unescaped(mount_point).relative_path());
    for (const fs::path& step : below) {
      if (step != ".") folders.push_back(folders.back() / step);
    }
  }
  return folders;
}

/// Nothing if the file is absent or says "max" or -1, which mean that there is no limit.
std::optional<Index> limit_in(const fs::path& file) {
  Index value = 0;
  return std::ifstream(file) >> value && value > 0 ? std::optional(value) : std::nullopt;
}

/// What the group and those below it hold that the kernel cannot drop, under the names of v2 and of v1.
Index bytes_in_use(const fs::path& folder) {
  Index version_1 = 0;
  Index version_2 = 0;
  std::ifstream statistics(folder / "memory.stat");
  std::string key;
  for (Index bytes = 0; statistics >> key >> bytes;) {
    if (key == "total_rss" || key == "total_shmem") version_1 += bytes;
    if (key == "anon" || key == "shmem") version_2 += bytes;
  }
  return std::max(version_1, version_2);
}

void tighten(std::optional<Index>& limit, Index value) { limit = std::min(limit.value_or(value), value); }

}  // namespace

std::optional<Index> control_group_cpus(const fs::path& root) {
  std::optional<Index> cpus;
  for (const fs::path& folder : group_folders(root, "cpu")) {
    Index quota = 0;
    Index period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
      quota = limit_in(folder / "cpu.cfs_quota_us").value_or(0);
      period = limit_in(folder / "cpu.cfs_period_us").value_or(0);
    }
    if (quota > 0 && period > 0) tighten(cpus, ceil_div(quota, period));
  }
  return cpus;
}

std::optional<Index> control_group_free_bytes(const fs::path& root) {
  // v1 writes "no limit" as nearly 2^63.
  constexpr Index unlimited = Index{1} << 62;
  std::optional<Index> free_bytes;
  for (const fs::path& folder : group_folders(root, "memory")) {
    for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      const Index limit = limit_in(folder / file).value_or(unlimited);
      // A group that is full may still swap, so a small job is given its chance.
      if (limit < unlimited) tighten(free_bytes, std::max(limit - bytes_in_use(folder), limit / 16));
    }
  }
  return free_bytes;
}

}  // namespace corr
