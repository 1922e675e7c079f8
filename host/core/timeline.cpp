#include "core/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#if CORR_WITH_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace corr {

Timeline::Timer::Timer(Timeline& timeline, Phase phase, double amount)
    : timeline_(timeline), phase_(phase), amount_(amount), begin_ms_(timeline.now_ms()) {
#if CORR_WITH_CUDA
  nvtxRangePushA(phase_names[static_cast<std::size_t>(phase)].data());
#endif
}

Timeline::Timer::~Timer() {
#if CORR_WITH_CUDA
  nvtxRangePop();
#endif
  timeline_.record({phase_, begin_ms_, timeline_.now_ms()}, amount_);
}

double Timeline::now_ms() const {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_).count();
}

void Timeline::record(const Span& span, double amount) {
  const std::lock_guard lock(mutex_);
  amounts_[static_cast<std::size_t>(span.phase)] += amount;
  spans_.push_back(span);
  constexpr std::size_t most_spans = 1 << 14;
  if (spans_.size() < most_spans) return;
  merge_spans(0);
  for (int octave = -10; spans_.size() > most_spans / 2; ++octave) merge_spans(std::ldexp(1.0, octave));
}

double Timeline::amount(Phase phase) {
  const std::lock_guard lock(mutex_);
  return amounts_[static_cast<std::size_t>(phase)];
}

void Timeline::merge_spans(double gap_ms) {
  std::sort(spans_.begin(), spans_.end(),
            [](const Span& a, const Span& b) { return std::tie(a.phase, a.begin_ms) < std::tie(b.phase, b.begin_ms); });
  std::size_t kept = 0;
  for (const Span& span : spans_) {
    if (kept > 0 && spans_[kept - 1].phase == span.phase && span.begin_ms <= spans_[kept - 1].end_ms + gap_ms) {
      bridged_ms_[static_cast<std::size_t>(span.phase)] += std::max(span.begin_ms - spans_[kept - 1].end_ms, 0.0);
      spans_[kept - 1].end_ms = std::max(spans_[kept - 1].end_ms, span.end_ms);
    } else {
      spans_[kept++] = span;
    }
  }
  spans_.resize(kept);
}

void Timeline::summarize(Report& report) {
  const std::lock_guard lock(mutex_);
  merge_spans(0);
  for (std::size_t phase = 0; phase < amounts_.size(); ++phase)
    report.phases[phase] = {0 - bridged_ms_[phase], amounts_[phase]};
  for (const Span& span : spans_) report[span.phase].ms += span.end_ms - span.begin_ms;
  report.timeline = spans_;
  report.total_ms = now_ms();
}

}  // namespace corr
