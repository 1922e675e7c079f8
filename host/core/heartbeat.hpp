#pragma once

#include <chrono>
#include <functional>

namespace corr {

/// While it lives, this thread calls the caller's progress function about 20 times a second whenever it waits for a
/// ThreadPool or runs a pool's tasks itself. So every pass on a pool can be interrupted, with no code of its own. A
/// long loop that uses no pool calls beat().
class Heartbeat {
 public:
  using Progress = std::function<bool(double)>;
  static constexpr std::chrono::milliseconds interval{50};

  /// `progress` may be empty, and must outlive this.
  explicit Heartbeat(const Progress& progress);
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat();

  /// If this thread has a heartbeat and a beat is due, repeats the latest share. Throws Interrupted if told to stop.
  static void beat();

  /// The progress function for the part of the job that knows the share done, which later beats then repeat.
  [[nodiscard]] const Progress& progress() const { return noting_progress_; }

 private:
  bool report(double share);

  const Progress& progress_;
  Progress noting_progress_;
  Heartbeat* outer_;
  double share_ = 0;
  std::chrono::steady_clock::time_point last_beat_ = std::chrono::steady_clock::now();
};

}  // namespace corr
