#include "files/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <vector>

#include "core/faults.hpp"
#include "core/precondition.hpp"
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
  check_replaceable();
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

void OutputFile::check_replaceable() const {
  std::error_code ignored;
  if (std::filesystem::is_directory(target_, ignored)) fail(EISDIR);
  if (const auto obstacle = obstacle_to_naming(target_))
    throw Error(fmt::format("{}: cannot write: {}", name_, *obstacle));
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
  precondition(offset + std::ssize(bytes) <= size_, "only written bytes are overwritten");
  if (faults::strikes()) fail(ENOSPC);
  const ssize_t written = pwrite(file_.get(), bytes.data(), bytes.size(), offset);
  if (written != std::ssize(bytes)) fail(written < 0 ? errno : ENOSPC);
}

void OutputFile::reserve(Index bytes) {
  if (is_stream() || fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, 0, bytes) == 0) return;
  if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) fail(errno);
}

std::string OutputFile::read_back_path() const {
  precondition(!is_stream(), "a stream is not read back");
  return hidden_ ? hidden_->c_str() : fmt::format("/proc/self/fd/{}", file_.get());
}

void OutputFile::stage() {
  check_replaceable();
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

void OutputFile::take_name(bool undoable) {
  if (faults::strikes()) fail(ENOSPC);
  if (undoable && access(target_.c_str(), F_OK) == 0) {
    earlier_.emplace(target_);
    // A second link leaves the earlier file under its own name too, should the process be killed now. A file system
    // without links has to move it.
    if (link(target_.c_str(), earlier_->c_str()) != 0 && std::rename(target_.c_str(), earlier_->c_str()) != 0) {
      const int error = errno;
      earlier_.reset();
      fail(error);
    }
  }
  if (std::rename(hidden_->c_str(), target_.c_str()) != 0) fail(errno);
  named_ = true;
  hidden_.reset();
}

std::string OutputFile::give_name_back() {
  const bool named = std::exchange(named_, false);
  if (!earlier_) return named && unlink(target_.c_str()) != 0 ? fmt::format("{} is new; ", name_) : "";
  std::string trouble;
  if (std::rename(earlier_->c_str(), target_.c_str()) != 0) {
    earlier_->keep();
    trouble = fmt::format("the earlier {} is now {}; ", name_, earlier_->c_str());
  }
  earlier_.reset();
  return trouble;
}

void OutputFile::commit_together(std::span<OutputFile* const> outputs) {
  std::vector<OutputFile*> files;
  std::copy_if(outputs.begin(), outputs.end(), std::back_inserter(files),
               [](auto* file) { return !file->is_stream(); });
  for (OutputFile* file : files) file->stage();
  try {
    // Nothing can fail after the last one, so a single output is a single rename.
    for (OutputFile* file : files) file->take_name(file != files.back());
  } catch (Error& error) {
    std::string trouble;
    for (OutputFile* file : files) trouble += file->give_name_back();
    error.reword(trouble.append(error.text()));
    throw;
  }
  // Freeing a large earlier file takes seconds, which is one more reason to do it only now.
  for (OutputFile* file : files) file->earlier_.reset();
}

void OutputFile::fail(int error) const {
  if (error == EPIPE) throw ClosedPipe(fmt::format("{}: its reader has closed the pipe", name_));
  throw Error(
      fmt::format("{}: cannot write: {}; {}", name_, std::generic_category().message(error), remedy_for(error)));
}

}  // namespace corr
