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
    std::vector<std::string> unmatched;
  };

  explicit Table(Parts parts) : parts_(std::move(parts)) {}

  [[nodiscard]] const SourceInfo& info() const override { return parts_.info; }
  void read(Range rows, Range columns, void* out, Index stride) const override;

  [[nodiscard]] std::string format() const { return info().stored_as.substr(0, info().stored_as.rfind(" as ")); }
  [[nodiscard]] const std::vector<std::string>& skipped() const { return info().skipped; }
  /// The names of --drop and --keep that matched no column; see TableOptions::allow_unmatched.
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
