#pragma once

#include <chrono>
#include <corr/report.hpp>
#include <mutex>
#include <vector>

namespace corr {

/// Collects when each phase was active, from any thread. A long job's spans are coarsened, to bound their memory.
class Timeline {
 public:
  /// Records the time from its construction to its destruction, and marks it as an NVTX range.
  class Timer {
   public:
    Timer(Timeline& timeline, Phase phase, double amount);
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer();

   private:
    Timeline& timeline_;
    Phase phase_;
    double amount_;
    double begin_ms_;
  };

  [[nodiscard]] double now_ms() const;
  template <class Number = double>
  [[nodiscard]] Timer measure(Phase phase, Number amount = 0) {
    return {*this, phase, static_cast<double>(amount)};
  }
  void record(const Span& span, double amount);
  /// The sum of the phase's amounts so far.
  [[nodiscard]] double amount(Phase phase);

  /// Sets the report's phases, timeline and total from all that was recorded so far.
  void summarize(Report& report);

 private:
  /// Joins the spans of a phase that are at most `gap_ms` apart.
  void merge_spans(double gap_ms);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::vector<Span> spans_;

  std::array<double, phase_names.size()> amounts_{};
  /// The idle time that joined spans now cover.
  std::array<double, phase_names.size()> bridged_ms_{};
};

}  // namespace corr
