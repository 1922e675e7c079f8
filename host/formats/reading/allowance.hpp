#pragma once

#include <string>
#include <vector>

#include "core/bytes.hpp"

namespace corr {

/// The host memory that a reader may hold. It asks before it allocates, so a file that does not fit costs nothing.
class Allowance {
 public:
  Allowance(std::string file, Index budget) : file_(std::move(file)), budget_(budget) {}

  // Sizes are doubles, because those of a damaged header may pass 2^64.
  [[nodiscard]] bool has_room(double bytes) const {
    return static_cast<double>(held_) + bytes <= static_cast<double>(budget_);
  }
  /// Throws OutOfMemory unless so many more bytes fit.
  void require(double bytes) const;
  /// The same, and counts them as held.
  void take(double bytes);
  /// Appends a name and takes its bytes.
  void add_name(std::vector<std::string>& names, std::string name);

  [[nodiscard]] Index held() const { return held_; }

 private:
  std::string file_;
  Index budget_;
  Index held_ = 0;
};

/// No deflate stream expands further, so a header that claims more than this many times its file's size is wrong.
inline constexpr double most_deflate_ratio = 1032;

}  // namespace corr
