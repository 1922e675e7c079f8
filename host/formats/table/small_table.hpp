#pragma once

#include <string>
#include <vector>

#include "formats/table/sample.hpp"

namespace corr::table {

/// All of a text file as UTF-8, ending with a line end. Throws InputError past 256 MiB.
std::string read_small_text(const std::string& path);

/// Every cell of a text table that may hold words as well as numbers, such as one of covariates. It does not say which
/// are names, since its user knows what names to look for.
class SmallTable {
 public:
  /// Leaves out comments and empty lines. A first line that lacks one field, as R writes it, gets a blank one in front.
  explicit SmallTable(const std::string& path);
  SmallTable(const SmallTable&) = delete;
  SmallTable& operator=(const SmallTable&) = delete;
  ~SmallTable() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] MatrixView<const Cell> cells() const { return {cells_.data(), std::ssize(cells_) / width_, width_}; }

 private:
  void split(char delimiter);
  void drop_blank_last_columns();
  void parse_numbers(char delimiter);

  std::string name_;
  std::string text_;
  std::vector<Cell> cells_;
  Index width_ = 0;
};

}  // namespace corr::table
