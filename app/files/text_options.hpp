#pragma once

#include "files/output.hpp"
#include "files/paths.hpp"
#include "formats/text/text_stream.hpp"

namespace corr::app {

inline TextOptions text_options(const std::string& path, const Workshop& workshop) {
  const OutputFormat format = output_format(path);
  return {.separator = format.separator,
          .gzip = format.gzip,
          .terminal = is_stream(path),
          .buffer_bytes = text_buffer_bytes(workshop.pool.workers(), workshop.host_budget)};
}

/// About how many characters a number of the type takes.
constexpr double digits_of(Precision precision) { return precision == Precision::f32 ? 11 : 20; }

}  // namespace corr::app
