#pragma once

#include <chrono>
#include <corr/error.hpp>
#include <corr/matrix.hpp>

#include "core/heartbeat.hpp"

namespace corr {

/// The share of a batch that is done, counted in members or, for a mean, in their tiles.
class BatchProgress {
 public:
  /// `progress` may be empty, and must outlive this.
  BatchProgress(const Heartbeat::Progress& progress, Index total) : progress_(progress), total_(total) {}

  /// Throws Interrupted if told to stop.
  void advance(Index done) {
    done_ += done;
    const auto now = std::chrono::steady_clock::now();
    if (!progress_ || now - last_report_ < Heartbeat::interval) return;
    last_report_ = now;
    if (!report(0)) throw Interrupted();
  }

  /// The progress function for the next one, if that is a job of its own.
  [[nodiscard]] Heartbeat::Progress of_next() {
    if (!progress_) return {};
    return [this](double share) {
      const auto now = std::chrono::steady_clock::now();
      if (now - last_report_ < Heartbeat::interval / 2) return true;
      last_report_ = now;
      return report(share);
    };
  }

 private:
  [[nodiscard]] bool report(double more) const {
    return progress_(std::min((static_cast<double>(done_) + more) / static_cast<double>(total_), 1.0));
  }

  const Heartbeat::Progress& progress_;
  Index total_;
  Index done_ = 0;
  std::chrono::steady_clock::time_point last_report_{};
};

}  // namespace corr
