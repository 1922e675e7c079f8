#pragma once

#include <string>
#include <string_view>

#include "formats/table/byte_stream.hpp"
#include "formats/table/table_options.hpp"

namespace corr::table {

/// Takes the lines above a table's values off a stream, and counts them.
class LineReader {
 public:
  LineReader(ByteStream& stream, const TableOptions& options) : stream_(stream), options_(options) {}

  [[nodiscard]] const std::string& file() const { return stream_.name(); }
  /// The current line's number, from 1.
  [[nodiscard]] Index number() const { return number_; }
  bool at_end() { return stream_.peek(1).empty(); }
  /// Without its line end; valid until the next call.
  std::string_view current();
  void advance();
  void advance_to(Index number);

  /// A copy of enough whole lines, from the current one on, to work out a layout from. It ends with a line end.
  std::string look_ahead();

  /// Throws OutOfMemory unless the budget has this many bytes.
  void require_memory(Index bytes);

 private:
  ByteStream& stream_;
  const TableOptions& options_;
  Index number_ = 1;
};

}  // namespace corr::table
