#include "files/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <vector>

#include "core/faults.hpp"
#include "files/io_vectors.hpp"
#include "files/paths.hpp"

namespace corr {
namespace {

constexpr mode_t default_mode = 0666;

std::string_view remedy_for(int error) {
  switch (error) {
    case ENOSPC:
    case EDQUOT:
      return "free some space, or write to another disk";
    case EFBIG:
      return "raise the limit on file size (ulimit -f), or write to another disk";
    case ENOENT:
      return "create its folder first";
    case EISDIR:
      return "name a file in it";
    case EACCES:
    case EPERM:
      return "make the file and its folder writable, or write somewhere else";
    default:
      return "write somewhere else";
  }
}

}  // namespace

OutputFile::OutputFile(const std::string& path, Draft draft) : name_(path == "-" ? "standard output" : path) {
  if (const auto stream = standard_stream(path)) {
    file_ = Descriptor(fcntl(*stream, F_DUPFD_CLOEXEC, 0));
  } else if (corr::is_stream(path)) {
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
  } else {
    target_ = resolve(path);
    open_draft(draft);
  }
  if (!file_.is_open()) fail(errno);
}

void OutputFile::open_draft(Draft draft) {
  struct stat earlier {};
  const bool replaces = stat(target_.c_str(), &earlier) == 0;
  if (!replaces && errno != ENOENT) fail(errno);
  if (replaces && S_ISDIR(earlier.st_mode)) fail(EISDIR);
  if (replaces && access(target_.c_str(), W_OK) != 0) fail(errno);

  if (draft == Draft::unnamed) {
    file_ = Descriptor(open(target_.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, default_mode));
  }
  // An unnamed file gets its name through /proc, which a container may lack.
  if (!file_.is_open() || access(read_back_path().c_str(), F_OK) != 0) {
    hidden_.emplace(target_);
    file_ = Descriptor(open(hidden_->c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, default_mode));
    if (!file_.is_open()) fail(errno);
  }
  // A result that was private stays so. Some file systems have no modes, so this may fail.
  if (replaces) fchmod(file_.get(), earlier.st_mode & 0777);
}

void OutputFile::write(std::span<const std::string_view> pieces) {
  if (faults::strikes()) fail(ENOSPC);
  std::vector<iovec> vectors;
  vectors.reserve(pieces.size());
  for (const std::string_view piece : pieces) vectors.push_back({const_cast<char*>(piece.data()), piece.size()});
  for (std::span<iovec> left = after(vectors, 0); !left.empty();) {
    const ssize_t written = writev(file_.get(), left.data(), one_call_of(left));
    if (written >= 0) {
      size_ += written;
      left = after(left, written);
    } else if (errno == EAGAIN) {
      pollfd room{file_.get(), POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      fail(errno);
    }
  }
}

void OutputFile::overwrite(Index offset, std::string_view bytes) {
  if (faults::strikes()) fail(ENOSPC);
  const ssize_t written = pwrite(file_.get(), bytes.data(), bytes.size(), offset);
  if (written != std::ssize(bytes)) fail(written < 0 ? errno : ENOSPC);
}

void OutputFile::reserve(Index bytes) {
  if (is_stream() || fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, 0, bytes) == 0) return;
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) fail(errno);
}

std::string OutputFile::read_back_path() const {
  return hidden_ ? hidden_->c_str() : fmt::format("/proc/self/fd/{}", file_.get());
}

void OutputFile::stage() {
  if (faults::strikes()) fail(ENOSPC);
  if (hidden_) {
    // A network file system reports a failed write only when a descriptor is closed.
    if (close(dup(file_.get())) != 0) fail(errno);
    return;
  }
  const std::string unnamed = read_back_path();
  hidden_.emplace(target_);
  if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, hidden_->c_str(), AT_SYMLINK_FOLLOW) != 0) fail(errno);
}

void OutputFile::commit() {
  OutputFile* const self = this;
  commit_together({&self, 1});
}

void OutputFile::commit_together(std::span<OutputFile* const> files) {
  // Freeing a large earlier file takes seconds. Held open, it is freed after the last rename, not between two.
  std::vector<Descriptor> earlier_files;
  for (OutputFile* file : files) {
    if (file->is_stream()) continue;
    earlier_files.emplace_back(open(file->target_.c_str(), O_PATH | O_CLOEXEC));
    file->stage();
  }
  for (OutputFile* file : files) {
    if (!file->hidden_) continue;
    if (std::rename(file->hidden_->c_str(), file->target_.c_str()) != 0) file->fail(errno);
    file->hidden_.reset();
  }
}

void OutputFile::fail(int error) const {
  if (error == EPIPE) throw ClosedPipe(fmt::format("{}: its reader has closed the pipe", name_));
  throw Error(
      fmt::format("{}: cannot write: {}; {}", name_, std::generic_category().message(error), remedy_for(error)));
}

}  // namespace corr
