#include "core/memory_meter.hpp"

#include <utility>

namespace corr {
namespace {

thread_local std::shared_ptr<MemoryMeter> meter_of_thread;

}  // namespace

MemoryMeter::Scope::Scope(std::shared_ptr<MemoryMeter> meter)
    : outer_(std::exchange(meter_of_thread, std::move(meter))) {}

MemoryMeter::Scope::~Scope() { meter_of_thread = std::move(outer_); }

const std::shared_ptr<MemoryMeter>& MemoryMeter::current() { return meter_of_thread; }

void MemoryMeter::restart_peaks() {
  for (Count& count : counts_) count.peak = count.held.load();
}

void MemoryMeter::add(Memory memory, Index bytes) {
  Count& count = counts_[static_cast<std::size_t>(memory)];
  const Index held = count.held += bytes;
  for (Index peak = count.peak; peak < held && !count.peak.compare_exchange_weak(peak, held);) continue;
}

PeakMeasurement::PeakMeasurement(std::shared_ptr<MemoryMeter> meter) : meter_(std::move(meter)) {
  if (!nested_) meter_->restart_peaks();
}

void PeakMeasurement::summarize(Report& report) const {
  report.peak_host_bytes = meter_->peak(Memory::host);
  report.peak_gpu_bytes = meter_->peak(Memory::gpu);
}

MemoryCharge::MemoryCharge(Index bytes, Memory memory) : meter_(meter_of_thread), bytes_(bytes), memory_(memory) {
  if (meter_) meter_->add(memory_, bytes_);
}

MemoryCharge& MemoryCharge::operator=(MemoryCharge&& other) noexcept {
  const MemoryCharge earlier(std::move(*this));
  meter_ = std::move(other.meter_);
  bytes_ = other.bytes_;
  memory_ = other.memory_;
  return *this;
}

MemoryCharge::~MemoryCharge() {
  if (meter_) meter_->add(memory_, -bytes_);
}

}  // namespace corr
