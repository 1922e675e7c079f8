#pragma once

#include <string>
#include <string_view>

namespace corr {

/// A line of corr's source. As a default argument, here() is the caller's. clang 14 lacks std::source_location.
struct CallSite {
  static constexpr CallSite here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }

  /// "staging_ring.cpp:42".
  [[nodiscard]] std::string text() const {
    const std::string_view path = file;
    return std::string(path.substr(path.rfind('/') + 1)) + ':' + std::to_string(line);
  }

  const char* file;
  int line;
};

}  // namespace corr
