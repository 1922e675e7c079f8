#include "files/paths.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "core/text.hpp"

namespace corr {
namespace {

namespace fs = std::filesystem;
using Status = struct stat;

std::optional<Status> status_of(const fs::path& path) {
  Status status{};
  return stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

bool same_inode(const Status& a, const Status& b) { return a.st_dev == b.st_dev && a.st_ino == b.st_ino; }

std::optional<struct statx> attributes_of(const fs::path& path) {
  struct statx status {};
  return statx(AT_FDCWD, path.c_str(), 0, STATX_MODE | STATX_UID, &status) == 0 ? std::optional(status) : std::nullopt;
}

}  // namespace

fs::path resolve(const std::string& path) {
  constexpr int most_links = 40;
  std::error_code error;
  fs::path target = path;
  for (int link = 0; link < most_links && fs::is_symlink(target, error); ++link) {
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  target = fs::absolute(target, error);
  const fs::path folder = fs::canonical(target.parent_path(), error);
  return error ? target : folder / target.filename();
}

bool same_file(const std::string& a, const std::string& b) {
  const auto status_a = status_of(a);
  const auto status_b = status_of(b);
  if (status_a && status_b) return same_inode(*status_a, *status_b) && !S_ISCHR(status_a->st_mode);
  return resolve(a) == resolve(b);
}

std::optional<int> standard_stream(const std::string& path) {
  if (path == "-") return STDOUT_FILENO;
  const auto status = status_of(path);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    Status open{};
    if (status && !S_ISCHR(status->st_mode) && fstat(stream, &open) == 0 && same_inode(*status, open)) return stream;
  }
  return std::nullopt;
}

bool is_stream(const std::string& path) {
  const auto status = status_of(path);
  return standard_stream(path) || (status && !S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode));
}

bool discards(const std::string& path) {
  const auto status = status_of(path);
  const auto null = status_of("/dev/null");
  return status && null && same_inode(*status, *null);
}

std::optional<std::string_view> obstacle_to_naming(const fs::path& target) {
  const auto folder = attributes_of(target.parent_path());
  const auto file = attributes_of(target);
  if (!folder) return std::nullopt;
  if (((folder->stx_attributes | (file ? file->stx_attributes : 0)) & STATX_ATTR_APPEND) != 0) {
    return "it or its folder is append-only; write somewhere else";
  }
  if (!file) return std::nullopt;
  if ((file->stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) {
    return "it is a mount point, which cannot be replaced; mount its folder instead of the file";
  }
  const uid_t user = geteuid();
  if ((folder->stx_mode & S_ISVTX) != 0 && user != 0 && user != file->stx_uid && user != folder->stx_uid) {
    return "it is another user's file in a sticky folder, where only its owner may replace it; choose another name";
  }
  return std::nullopt;
}

bool has_extension(std::string_view path, std::string_view extension) { return lower_case(path).ends_with(extension); }

Index file_bytes(const std::string& path) {
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);
  return error ? 0 : static_cast<Index>(bytes);
}

std::optional<Disk> disk_of(const std::string& path) {
  if (is_stream(path)) return std::nullopt;
  const fs::path folder = resolve(path).parent_path();
  const auto status = status_of(folder);
  struct statvfs disk {};
  if (!status || statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) return std::nullopt;
  const double free_bytes = static_cast<double>(disk.f_bavail) * static_cast<double>(disk.f_frsize);
  return Disk{status->st_dev, static_cast<Index>(std::min(free_bytes, 0x1p62))};
}

std::string_view without_gz(std::string_view path) {
  constexpr std::string_view gz = ".gz";
  return path.substr(0, path.size() - (has_extension(path, gz) ? gz.size() : 0));
}

}  // namespace corr
