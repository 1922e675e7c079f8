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

/// A parsed text table, in float64, with its names. --by is already applied: its rows are the variables.
class Table : public Source {
 public:
  struct Parts {
    SourceInfo info;
    /// As in the file, so transposed if info.column_major.
    table::StoredRows values;
    std::string format;
    std::vector<std::string> skipped;
    std::vector<std::string> unmatched;
    Index bytes = 0;
  };

  explicit Table(Parts parts) : parts_(std::move(parts)) {}

  [[nodiscard]] const SourceInfo& info() const override { return parts_.info; }
  void read(Range rows, Range columns, void* out, Index stride) const override;

  /// For the line that says what was read: "GCT 1.2", "CSV with a header and row names".
  [[nodiscard]] const std::string& format() const { return parts_.format; }
  /// Phrases that can follow "skipped", such as "2 lines above the table" or "1 column ('x')". Safe to print.
  [[nodiscard]] const std::vector<std::string>& skipped() const { return parts_.skipped; }
  /// The names of --drop and --keep that matched no column; see TableOptions::allow_unmatched.
  [[nodiscard]] const std::vector<std::string>& unmatched() const { return parts_.unmatched; }
  /// The host memory it holds, to take off the budget of the run.
  [[nodiscard]] Index bytes() const { return parts_.bytes; }

 private:
  Parts parts_;
};

/// Reads a file, gzipped or not; "-" is standard input. Throws InputError for a bad or ambiguous table, UsageError
/// for a bad option, OutOfMemory and Interrupted.
std::unique_ptr<Table> read_table(const std::string& path, const TableOptions& options);
std::unique_ptr<Table> read_table(std::unique_ptr<table::ByteStream> bytes, const TableOptions& options);

}  // namespace corr
