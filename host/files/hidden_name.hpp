#pragma once

#include <filesystem>

namespace corr {

/// A fresh name for a dot file beside `target`. Whatever has that name is removed with this object.
class HiddenName {
 public:
  explicit HiddenName(const std::filesystem::path& target);
  HiddenName(const HiddenName&) = delete;
  HiddenName& operator=(const HiddenName&) = delete;
  ~HiddenName();

  [[nodiscard]] const char* c_str() const { return path_.c_str(); }

  /// Leaves the file in place when this object goes.
  void keep();

  /// Removes the files of all live names. It is safe in a signal handler that then ends the process.
  static void remove_all();

 private:
  std::filesystem::path path_;
  bool kept_ = false;
};

}  // namespace corr
