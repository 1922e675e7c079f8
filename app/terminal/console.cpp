#include "terminal/console.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "files/output_file.hpp"
#include "formats/text/fields.hpp"

namespace corr::app {

void print(std::string_view text) { OutputFile("-").write(text); }

void say(std::string_view line) { std::fputs((printable(line) + "\n").c_str(), stderr); }

void warn(std::string_view line) { say(fmt::format("corr: warning: {}", spell(line, spell_as_flag))); }

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string format_duration(double ms) {
  if (ms >= 1000) return fmt::format("{:.{}f} s", ms / 1000, ms < 100'000 ? 2 : 0);
  return fmt::format("{:.{}f} ms", ms, ms < 10 ? 2 : 1);
}

}  // namespace corr::app
