#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "files/descriptor.hpp"

namespace corr {

/// An open file's size and time of last writing, which tell later whether it has been written to. Renaming, removing or
/// replacing the file under its name is no change, since the descriptor still reads the old content whole.
class FileVersion {
 public:
  FileVersion() = default;
  /// A pipe or a device has no version, and never counts as changed.
  explicit FileVersion(const Descriptor& file);

  /// Throws InputError if the same file now has another version.
  void check(const Descriptor& file, const std::string& name) const;

 private:
  struct Marks {
    std::int64_t bytes;
    std::int64_t seconds;
    std::int64_t nanoseconds;

    bool operator==(const Marks&) const = default;
  };
  std::optional<Marks> marks_;
};

}  // namespace corr
