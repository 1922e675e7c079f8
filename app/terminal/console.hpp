#pragma once

#include <string>
#include <string_view>

namespace corr::app {

/// Writes to standard output. Throws ClosedPipe or Error.
void print(std::string_view text);

/// Writes one line to standard error, with its control characters spelled out.
void say(std::string_view line);
void warn(std::string_view line);

/// "0.25 ms", "3.1 s".
std::string format_duration(double ms);

}  // namespace corr::app
