#include "formats/table/byte_stream.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <corr/error.hpp>
#include <system_error>

#include "core/heartbeat.hpp"
#include "files/descriptor.hpp"
#include "files/file_version.hpp"

namespace corr::table {
namespace {

class FileStream : public ByteStream {
 public:
  explicit FileStream(const std::string& path)
      : ByteStream(path == "-" ? "standard input" : path),
        descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!descriptor_.is_open()) fail("open");
    version_ = FileVersion(descriptor_);
    posix_fadvise(descriptor_.get(), 0, 0, POSIX_FADV_SEQUENTIAL);
  }

 private:
  std::size_t produce(char* out, std::size_t room) override {
    while (true) {
      Heartbeat::beat();
      const ssize_t got = ::read(descriptor_.get(), out, room);
      if (got == 0) version_.check(descriptor_, name());
      if (got >= 0) return got;
      if (errno != EINTR) fail("read");
    }
  }

  [[noreturn]] void fail(std::string_view action) const {
    const std::string cause = std::generic_category().message(errno);
    throw InputError(fmt::format("{}: cannot {} it: {}; check the path and its permissions", name(), action, cause));
  }

  Descriptor descriptor_;
  FileVersion version_;
};

class MemoryStream : public ByteStream {
 public:
  MemoryStream(std::string_view bytes, std::string name) : ByteStream(std::move(name)), rest_(bytes) {}

 private:
  std::size_t produce(char* out, std::size_t room) override {
    const std::size_t count = rest_.copy(out, room);
    rest_.remove_prefix(count);
    return count;
  }

  std::string_view rest_;
};

}  // namespace

std::string_view ByteStream::peek(std::size_t count) {
  constexpr std::size_t longest_step = std::size_t{256} * 1024;
  while (ahead_.size() - start_ < count && !ended_) {
    ahead_.erase(0, std::exchange(start_, 0));
    const std::size_t held = ahead_.size();
    ahead_.resize(held + std::clamp(held, least_room, longest_step));
    const std::size_t got = produce(ahead_.data() + held, ahead_.size() - held);
    ahead_.resize(held + got);
    ended_ = got == 0;
  }
  return std::string_view(ahead_).substr(start_, count);
}

std::size_t ByteStream::read(char* out, std::size_t count) {
  std::size_t done = ahead_.copy(out, count, start_);
  skip(done);
  if (start_ == ahead_.size()) {
    std::string().swap(ahead_);
    start_ = 0;
  }
  while (count - done >= least_room && !ended_) {
    const std::size_t got = produce(out + done, count - done);
    ended_ = got == 0;
    done += got;
  }
  const std::size_t last = peek(count - done).copy(out + done, count - done);
  skip(last);
  return done + last;
}

void ByteStream::unread(std::string_view bytes) {
  if (bytes.size() <= start_) {
    start_ -= bytes.size();
    bytes.copy(ahead_.data() + start_, bytes.size());
  } else {
    ahead_.replace(0, std::exchange(start_, 0), bytes);
  }
}

std::unique_ptr<ByteStream> open_file(const std::string& path) { return std::make_unique<FileStream>(path); }

std::unique_ptr<ByteStream> open_memory(std::string_view bytes, std::string name) {
  return std::make_unique<MemoryStream>(bytes, std::move(name));
}

}  // namespace corr::table
