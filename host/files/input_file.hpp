#pragma once

#include <sys/uio.h>

#include <corr/matrix.hpp>
#include <span>
#include <string>

#include "core/range.hpp"
#include "files/descriptor.hpp"
#include "files/file_version.hpp"

namespace corr {

/// A regular file that several threads can read at once. Unlike a mapping, it fails with an error and not a signal
/// when the file shrinks.
class InputFile {
 public:
  /// Throws InputError.
  explicit InputFile(std::string path);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Index size() const { return size_; }

  void read(Index offset, void* out, Index bytes) const;
  /// Fills the pieces in turn from consecutive bytes, and uses the list up.
  void read(Index offset, std::span<iovec> pieces) const;
  /// Up to `most` bytes from the start.
  [[nodiscard]] std::string head(Index most) const;
  /// Asks the kernel to fetch the bytes.
  void will_need(Range bytes) const;
  /// Throws InputError if the file has been written to since it was opened.
  void check_unchanged() const { version_.check(file_, name_); }

 private:
  [[noreturn]] void fail(int error) const;

  std::string name_;
  Descriptor file_;
  FileVersion version_;
  Index size_ = 0;
};

}  // namespace corr
