#include "terminal/console.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <corr/error.hpp>
#include <corr/text.hpp>
#include <cstdio>
#include <cstring>

namespace corr::app {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  if (errno == EPIPE) throw ClosedPipe("the reader of standard output closed the pipe");
  throw Error(fmt::format("standard output: cannot write: {}", std::strerror(errno)));
}

void say(std::string_view line) { std::fputs((printable(line) + "\n").c_str(), stderr); }

void warn(std::string_view line) { say(fmt::format("corr: warning: {}", line)); }

std::string format_duration(double ms) {
  if (ms >= 1000) return fmt::format("{:.{}f} s", ms / 1000, ms < 100'000 ? 2 : 0);
  return fmt::format("{:.{}f} ms", ms, ms < 10 ? 2 : 1);
}

}  // namespace corr::app
