#include "formats/reading/allowance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/error.hpp>

namespace corr {

void Allowance::require(double bytes) const {
  if (has_room(bytes)) return;
  const auto needed = static_cast<Index>(std::min(static_cast<double>(held_) + bytes, 0x1p62));
  throw OutOfMemory(
      fmt::format("{}: it does not fit in {} of host memory; reading it takes at least {}", file_,
                  format_bytes(static_cast<double>(budget_)), mention("host_memory", format_budget(needed))),
      needed);
}

void Allowance::take(double bytes) {
  require(bytes);
  held_ += static_cast<Index>(bytes);
}

void Allowance::add_name(std::vector<std::string>& names, std::string name) {
  const bool on_heap = name.size() > std::string().capacity();
  take(static_cast<double>(sizeof(std::string) + (on_heap ? name.size() + 2 * sizeof(void*) : 0)));
  names.push_back(std::move(name));
}

}  // namespace corr
