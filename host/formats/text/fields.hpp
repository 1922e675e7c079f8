#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/text/text_stream.hpp"
#include "model/job.hpp"

namespace corr {

/// The name, after an apostrophe if a spreadsheet would run it as a formula.
std::string inert(std::string_view name);

/// The name as a field of a table: inert, and quoted where a reader could split or trim it.
std::string name_field(std::string_view name, const TextOptions& options);

/// The most that put_number() writes.
inline constexpr Index number_bytes = 24;

/// Writes the shortest text that reads back as the same value, and returns its end.
template <class T>
char* put_number(T value, char* out);

/// The fields that stand for a source's variables: their names, or else their indices.
class NameFields {
 public:
  NameFields(const SourceInfo& info, const TextOptions& options);
  static Index bytes_needed(const SourceInfo& info, const TextOptions& options);

  [[nodiscard]] Index most_bytes(Index variable) const {
    return starts_.empty() ? number_bytes : starts_[variable + 1] - starts_[variable];
  }
  char* put(Index variable, char* out) const;

 private:
  std::string text_;
  /// Where each field begins, and the last ends. Empty without names.
  std::vector<Index> starts_;
};

/// What a stream and the names of a job's rows and columns take.
Index text_writer_bytes(const Job& job, const TextOptions& options);

}  // namespace corr
