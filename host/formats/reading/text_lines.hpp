#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/bytes.hpp"
#include "formats/table/byte_stream.hpp"

namespace corr {

/// The lines of a plain or gzipped file whose format fixes what each holds, such as a list of variants.
class TextLines {
 public:
  static constexpr Index most_line_bytes = mib;

  explicit TextLines(const std::string& path);

  /// The next line that is not blank, without the white space around it. Valid until the next call.
  std::optional<std::string_view> next();
  /// How many lines were taken, blank ones too.
  [[nodiscard]] Index number() const { return number_; }
  /// What follows those lines.
  [[nodiscard]] table::ByteStream& rest() const { return *stream_; }

  /// Throws an InputError that names the file and the latest line.
  [[noreturn]] void refuse(std::string_view cause) const { refuse(number_, cause); }
  [[noreturn]] void refuse(Index line, std::string_view cause) const;

 private:
  std::unique_ptr<table::ByteStream> stream_;
  Index number_ = 0;
};

/// Replaces `words` with the parts of the text between runs of the separators.
void split_words(std::string_view text, std::string_view separators, std::vector<std::string_view>& words);

/// The whole text as a decimal integer.
std::optional<Index> whole_number(std::string_view text);

/// Text from a file, shortened and in quotes, for a message.
std::string quoted_excerpt(std::string_view text);

}  // namespace corr
