#include "core/heartbeat.hpp"

#include <corr/error.hpp>
#include <utility>

#include "core/memory_meter.hpp"

namespace corr {
namespace {

thread_local Heartbeat* heartbeat_of_thread = nullptr;

}  // namespace

Heartbeat::Heartbeat(const Progress& progress)
    : progress_(progress), outer_(std::exchange(heartbeat_of_thread, progress ? this : nullptr)) {
  if (progress) noting_progress_ = [this](double share) { return report(share); };
}

Heartbeat::~Heartbeat() { heartbeat_of_thread = outer_; }

void Heartbeat::beat() {
  Heartbeat* const heartbeat = heartbeat_of_thread;
  if (heartbeat == nullptr || std::chrono::steady_clock::now() - heartbeat->last_beat_ < interval) return;
  if (!heartbeat->report(heartbeat->share_)) throw Interrupted();
}

bool Heartbeat::report(double share) {
  share_ = share;
  last_beat_ = std::chrono::steady_clock::now();
  // Whatever the caller's function does, even with another engine, is no part of this job.
  const Progress none;
  const Heartbeat silent(none);
  const MemoryMeter::Scope unmetered(nullptr);
  return progress_(share);
}

}  // namespace corr
