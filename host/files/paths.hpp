#pragma once

#include <corr/matrix.hpp>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace corr {

/// The absolute path that writing to `path` would create or replace: symbolic links are followed, dangling ones too.
std::filesystem::path resolve(const std::string& path);

/// Whether the two paths lead to one file, now or once it is written. Character devices never do.
bool same_file(const std::string& a, const std::string& b);

/// Standard output's or standard error's descriptor, if the path is "-" or names the file or pipe behind one.
std::optional<int> standard_stream(const std::string& path);

/// Whether writing to the path feeds a pipe, a device or standard output instead of making a file.
bool is_stream(const std::string& path);

/// Whether the path is /dev/null under any name.
bool discards(const std::string& path);

/// Why a rename onto this absolute path would fail although its folder is writable, with the remedy.
std::optional<std::string_view> obstacle_to_naming(const std::filesystem::path& target);

/// In any letter case.
bool has_extension(std::string_view path, std::string_view extension);
std::string_view without_gz(std::string_view path);

/// The size on disk; 0 for a pipe.
Index file_bytes(const std::string& path);

struct Disk {
  /// Equal for paths on one file system.
  unsigned long id;
  Index free_bytes;
};

/// The file system that a new file at `path` lands on; nothing for streams and where it does not tell its size.
std::optional<Disk> disk_of(const std::string& path);

}  // namespace corr
