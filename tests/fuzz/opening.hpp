#pragma once

#include <unistd.h>

#include <corr/error.hpp>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "core/bytes.hpp"
#include "formats/format_handler.hpp"
#include "require.hpp"
#include "source/source.hpp"

// For the targets whose reader opens files by their names.
namespace corr::fuzz {

/// Writes a file in this process's own folder under TMPDIR, and returns its path.
inline std::string file_with(std::string_view name, std::string_view bytes) {
  struct Folder {
    std::filesystem::path path = std::filesystem::temp_directory_path() / ("corr-fuzz-" + std::to_string(getpid()));
    Folder() { std::filesystem::create_directory(path); }
    ~Folder() { std::filesystem::remove_all(path); }
  };
  static const Folder folder;
  std::string path = folder.path / name;
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

/// Null if the file is refused. The small budget keeps each run quick.
inline std::unique_ptr<Source> open_or_refuse(decltype(FormatHandler::open) open, const std::string& path,
                                              const Reading& reading) {
  Timeline timeline;
  try {
    return open({.path = path, .reading = reading, .threads = 1, .host_memory = mib, .timeline = timeline});
  } catch (const Error& error) {
    require_one_line(error.what());
    return nullptr;
  }
}

/// Checks what every source promises, and reads its first and its last values.
inline void read_corners(const Source& source) {
  const SourceInfo& info = source.info();
  const auto names_all = [](const auto& names, Index count) { return names.empty() || std::ssize(names) == count; };
  require(info.rows > 0 && info.columns > 0, "a source is not empty");
  require(names_all(info.variable_names, info.rows) && names_all(info.loci, info.rows), "a name for each variable");
  require(names_all(info.observation_names, info.columns), "a name for each observation");
  for (const std::string& phrase : info.skipped) require_one_line(phrase);
  for (const std::string& warning : info.warnings) require_one_line(warning);

  const Index height = std::min<Index>(info.rows, 37);
  const Index width = std::min<Index>(info.columns, 37);
  std::vector<double> values(height * width);
  read_doubles(source, {0, height}, {0, width}, values.data());
  read_doubles(source, {info.rows - height, info.rows}, {info.columns - width, info.columns}, values.data());
}

}  // namespace corr::fuzz
