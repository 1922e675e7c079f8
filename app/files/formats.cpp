#include "files/formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <corr/error.hpp>

#include "files/paths.hpp"

namespace corr::app {
namespace {

constexpr char read_only = '\0';

struct Extension {
  std::string_view text;
  Format format;
  /// Between the cells of text that corr writes.
  char separator = '\t';
};

constexpr std::array extensions{
    Extension{".bin", Format::bin},
    Extension{".fbin", Format::bin},
    Extension{".npy", Format::npy},
    Extension{".csv", Format::text, ','},
    Extension{".tsv", Format::text},
    Extension{".txt", Format::text},
    Extension{".tab", Format::text},
    Extension{".gct", Format::text, read_only},
    Extension{".pcl", Format::text, read_only},
    Extension{".cdt", Format::text, read_only},
};

constexpr std::string_view gz = ".gz";

/// Null if there is none, before any .gz.
const Extension* extension_of(std::string_view path) {
  const bool gzip = has_extension(path, gz);
  const std::string_view inner = path.substr(0, path.size() - (gzip ? gz.size() : 0));
  for (const Extension& extension : extensions) {
    if (!has_extension(inner, extension.text)) continue;
    if (gzip && extension.format != Format::text) {
      throw UsageError(fmt::format("{}: only text can be gzipped; use a plain {} file", path, extension.text));
    }
    return &extension;
  }
  return nullptr;
}

}  // namespace

Format input_format(const std::string& path, std::optional<Format> said) {
  if (path == "-") {
    if (said.value_or(Format::text) == Format::text) return Format::text;
    throw UsageError(fmt::format("--format {}: standard input can only be text; name a file", name_of(*said)));
  }
  if (said) return *said;
  if (const Extension* extension = extension_of(path)) return extension->format;
  throw UsageError(fmt::format(
      "{}: the extension names no format that corr reads (.bin, .npy, .csv, .tsv, .txt); if it is one, give --format",
      path));
}

OutputFormat output_format(const std::string& path) {
  const Extension* extension = extension_of(path);
  if (extension != nullptr && extension->separator != read_only) {
    return {extension->format, extension->separator, has_extension(path, gz)};
  }
  if (is_stream(path)) return {discards(path) ? Format::npy : Format::text};
  throw UsageError(
      fmt::format("{}: the extension names no format that corr writes; use .bin, .npy, .csv or .tsv", path));
}

bool has_extension(std::string_view path, std::string_view extension) { return lower_case(path).ends_with(extension); }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::transform(lower.begin(), lower.end(), lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

}  // namespace corr::app
