#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "formats/table/byte_stream.hpp"
#include "formats/table/stored_rows.hpp"
#include "formats/table/table_options.hpp"
#include "source/source.hpp"

namespace corr {

/// A parsed text table, in float64, with its names. TableOptions::by is already applied: its rows are the variables.
class Table final : public Source {
 public:
  struct Parts {
    SourceInfo info;
    /// As in the file, so transposed if info.column_major.
    table::StoredRows values;
    std::vector<std::string> unmatched;
  };

  /// Adds the warnings of find_suspect_values().
  explicit Table(Parts parts);

  [[nodiscard]] const SourceInfo& info() const override { return parts_.info; }
  void read(Range rows, Range columns, void* out, Index stride) const override;

  /// The names in `drop` and `keep` that matched no column; see TableOptions::allow_unmatched.
  [[nodiscard]] const std::vector<std::string>& unmatched() const { return parts_.unmatched; }
  [[nodiscard]] Index bytes() const { return info().held_bytes; }

 private:
  Parts parts_;
};

/// Reads a file, gzipped or not; "-" is standard input. Throws InputError for a bad or ambiguous table, UsageError
/// for a bad option, OutOfMemory and Interrupted.
std::unique_ptr<Table> read_table(const std::string& path, const TableOptions& options);
std::unique_ptr<Table> read_table(std::unique_ptr<table::ByteStream> bytes, const TableOptions& options);

}  // namespace corr
