#include "files/hidden_name.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>

namespace corr {
namespace {

/// A signal handler can take no lock, so the names lie in fixed slots, more than a run's outputs need.
std::array<std::atomic<const char*>, 64> live_names;

void replace_slot(const char* before, const char* after) {
  for (auto& slot : live_names) {
    const char* expected = before;
    if (slot.compare_exchange_strong(expected, after)) return;
  }
}

std::string fresh_name() {
  static std::atomic<int> serial = 0;
  return fmt::format(".corr-{}-{:x}-{}.part", getpid(), std::chrono::system_clock::now().time_since_epoch().count(),
                     serial++);
}

}  // namespace

HiddenName::HiddenName(const std::filesystem::path& target) : path_(target.parent_path() / fresh_name()) {
  replace_slot(nullptr, c_str());
}

HiddenName::~HiddenName() {
  if (!kept_) unlink(c_str());
  replace_slot(c_str(), nullptr);
}

void HiddenName::keep() {
  kept_ = true;
  replace_slot(c_str(), nullptr);
}

void HiddenName::remove_all() {
  for (const auto& slot : live_names) {
    if (const char* name = slot.load()) unlink(name);
  }
}

}  // namespace corr
