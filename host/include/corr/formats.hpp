#pragma once

#include <corr/export.hpp>
#include <string_view>
#include <vector>

namespace corr {

/// A kind of file that corr reads or writes.
struct Format {
  /// As Reading::format takes it.
  std::string_view name;
  /// For messages: "a text table".
  std::string_view description;
  /// Extensions, in lower case.
  std::vector<std::string_view> reads{};
  std::vector<std::string_view> writes{};
  /// The fields of Reading that apply to it.
  std::vector<std::string_view> options{};
  /// Whether ".gz" may follow an extension.
  bool gzip = false;
};

CORR_API std::vector<Format> formats();

/// Removes the drafts of all files that are being written. It is safe in a signal handler that then ends the process.
CORR_API void remove_unfinished_files();

}  // namespace corr
