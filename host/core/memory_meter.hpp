#pragma once

#include <array>
#include <atomic>
#include <corr/report.hpp>
#include <memory>

namespace corr {

/// Counts the bytes that one engine holds in host and GPU memory. Every Matrix, allocate_pages() and allocate_device()
/// charges the meter of the thread that makes it, and a pool's task has the meter of the thread that spawned it. So
/// engines that run side by side keep separate counts.
class MemoryMeter {
 public:
  /// Gives this thread a meter, or with null none, for as long as it lives.
  class Scope {
   public:
    explicit Scope(std::shared_ptr<MemoryMeter> meter);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    std::shared_ptr<MemoryMeter> outer_;
  };

  /// This thread's meter, or null.
  static const std::shared_ptr<MemoryMeter>& current();

  [[nodiscard]] Index held(Memory memory) const { return count(memory).held; }
  /// The most that was held at once since restart_peaks().
  [[nodiscard]] Index peak(Memory memory) const { return count(memory).peak; }
  void restart_peaks();

 private:
  friend class MemoryCharge;
  struct Count {
    std::atomic<Index> held = 0;
    std::atomic<Index> peak = 0;
  };

  [[nodiscard]] const Count& count(Memory memory) const { return counts_[static_cast<std::size_t>(memory)]; }
  void add(Memory memory, Index bytes);

  std::array<Count, 2> counts_;
};

/// Measures one job: gives this thread the meter and restarts its peaks. Within another measurement on the same meter,
/// it is part of that one.
class PeakMeasurement {
 public:
  explicit PeakMeasurement(std::shared_ptr<MemoryMeter> meter);

  /// Sets the report's peaks to those so far.
  void summarize(Report& report) const;

 private:
  std::shared_ptr<MemoryMeter> meter_;
  bool nested_ = MemoryMeter::current() == meter_;
  MemoryMeter::Scope scope_{meter_};
};

/// Bytes that count on this thread's meter, if it has one, until this object goes. Keep one beside each large buffer
/// that is not a Matrix.
class MemoryCharge {
 public:
  MemoryCharge() = default;
  explicit MemoryCharge(Index bytes, Memory memory = Memory::host);
  MemoryCharge(MemoryCharge&& other) noexcept = default;
  MemoryCharge& operator=(MemoryCharge&& other) noexcept;
  ~MemoryCharge();

 private:
  std::shared_ptr<MemoryMeter> meter_;
  Index bytes_ = 0;
  Memory memory_ = Memory::host;
};

}  // namespace corr
