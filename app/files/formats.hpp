#pragma once

#include <corr/names.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace corr::app {

enum class Format { bin, npy, text };

struct OutputFormat {
  Format format;
  char separator = '\t';
  bool gzip = false;
};

/// What the user said, or else what the extension does. Throws UsageError if neither tells.
Format input_format(const std::string& path, std::optional<Format> said);

/// What the extension says. A pipe or device without one gets TSV, except /dev/null: .npy costs less to throw away.
OutputFormat output_format(const std::string& path);

/// In any letter case.
bool has_extension(std::string_view path, std::string_view extension);

std::string lower_case(std::string_view text);

}  // namespace corr::app

template <>
inline constexpr std::array corr::names_of<corr::app::Format>{"bin"sv, "npy"sv, "text"sv};
