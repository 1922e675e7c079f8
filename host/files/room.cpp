#include "files/room.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <map>

#include "core/bytes.hpp"
#include "files/paths.hpp"

namespace corr {
namespace {

std::optional<Shortage> find_shortage(std::span<const PlannedFile> files, bool certain) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  std::map<unsigned long, double> claimed;
  for (const PlannedFile& file : files) {
    const double bytes = certain ? file.size.least : file.size.likely;
    if (bytes == 0 || is_stream(file.path)) continue;
    const auto shortage = [&](double needed, const std::string& room) {
      const std::string_view qualifier = file.size.is_exact() ? "" : certain ? "at least " : "about ";
      return Shortage{certain, fmt::format("{}: needs {}{}{}, but {}", file.path, qualifier, format_bytes(needed),
                                           needed > bytes ? " with the other outputs" : "", room)};
    };
    if (const auto most = static_cast<double>(limit.rlim_cur); limit.rlim_cur != RLIM_INFINITY && bytes > most) {
      return shortage(bytes, fmt::format("ulimit -f allows {}", format_bytes(most)));
    }
    const auto disk = disk_of(file.path);
    if (!disk) continue;
    const double total = claimed[disk->id] += bytes;
    if (const auto free_bytes = static_cast<double>(disk->free_bytes); total > free_bytes) {
      return shortage(total, fmt::format("its disk has {} of free space", format_bytes(free_bytes)));
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Shortage> find_shortage(std::span<const PlannedFile> files) {
  const auto certain = find_shortage(files, true);
  return certain ? certain : find_shortage(files, false);
}

}  // namespace corr
