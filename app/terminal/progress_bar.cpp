#include "terminal/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace corr::app {

ProgressBar::ProgressBar(bool wanted) : enabled_(wanted && isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() { clear(); }

void ProgressBar::clear() {
  if (std::exchange(visible_, false)) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(double share) {
  const Clock::time_point now = Clock::now();
  if (!enabled_ || now < next_) return;
  next_ = now + std::chrono::milliseconds(200);
  visible_ = true;

  constexpr int width = 30;
  share = std::clamp(share, 0.0, 1.0);
  std::string line = fmt::format("\r[{:<{}}] {:3}%", std::string(static_cast<std::size_t>(share * width), '#'), width,
                                 static_cast<int>(share * 100));
  if (share > 0.001) {
    const auto left = static_cast<long>(std::chrono::duration<double>(now - start_).count() * (1 - share) / share);
    line += fmt::format("  {}:{:02} left", left / 60, left % 60);
  }
  std::fputs((line + "\033[K").c_str(), stderr);
}

}  // namespace corr::app
