#pragma once

#include <corr/source.hpp>
#include <string>
#include <string_view>

namespace corr {

inline constexpr Index last_position = Index{1} << 40;

/// A stretch of one chromosome, with both ends included.
class Region {
 public:
  /// "CHR:FROM-TO" or "CHR". Throws UsageError.
  explicit Region(std::string_view text);

  [[nodiscard]] bool contains(const Locus& locus) const;

 private:
  std::string chromosome_;
  Index from_ = 0;
  Index to_ = last_position;
};

}  // namespace corr
