#include "files/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <corr/error.hpp>
#include <system_error>
#include <utility>

#include "files/io_vectors.hpp"

namespace corr {

InputFile::InputFile(std::string path) : name_(std::move(path)) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer only to refuse it.
  file_ = Descriptor(open(name_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file_.is_open() || fstat(file_.get(), &status) != 0) fail(errno);
  version_ = FileVersion(file_);
  if (S_ISDIR(status.st_mode)) fail(EISDIR);
  if (!S_ISREG(status.st_mode)) {
    throw InputError(fmt::format("{}: is a pipe or a device, but an array is read out of order; save it first", name_));
  }
  size_ = status.st_size;
}

void InputFile::read(Index offset, void* out, Index bytes) const {
  iovec piece{out, static_cast<std::size_t>(bytes)};
  read(offset, {&piece, 1});
}

void InputFile::read(Index offset, std::span<iovec> pieces) const {
  for (pieces = after(pieces, 0); !pieces.empty();) {
    const ssize_t got = preadv(file_.get(), pieces.data(), one_call_of(pieces), offset);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) fail(errno);
    if (got == 0) {
      throw InputError(
          fmt::format("{}: byte {}: the file shrank while it was read; run again once it is complete", name_, offset));
    }
    offset += got;
    pieces = after(pieces, got);
  }
}

std::string InputFile::head(Index most) const {
  std::string bytes(std::min(most, size_), '\0');
  read(0, bytes.data(), std::ssize(bytes));
  return bytes;
}

void InputFile::will_need(Range bytes) const {
  posix_fadvise(file_.get(), bytes.begin, bytes.size(), POSIX_FADV_WILLNEED);
}

void InputFile::fail(int error) const {
  throw InputError(fmt::format("{}: cannot read: {}; check the path and its permissions", name_,
                               std::generic_category().message(error)));
}

}  // namespace corr
