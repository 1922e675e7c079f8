#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "files/input_file.hpp"
#include "formats/array/array_layout.hpp"
#include "formats/hdf5/library.hpp"
#include "formats/reading/allowance.hpp"

namespace corr::hdf5 {

/// A group or a dataset of an HDF5 file. Whatever is missing, damaged or of the wrong kind throws an InputError.
class Node {
 public:
  /// The file's root group.
  static Node open(const std::string& path);

  [[nodiscard]] hid_t id() const { return handle_; }
  [[nodiscard]] const InputFile& file() const { return *file_; }
  [[nodiscard]] Session session() const { return Session(file_->name()); }
  /// Throws "FILE: NODE cause".
  [[noreturn]] void refuse(std::string_view cause) const;

  [[nodiscard]] bool is_dataset() const;
  /// False for a dataset.
  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] Node operator[](const std::string& name) const;
  /// The names of the first few, for messages.
  [[nodiscard]] std::vector<std::string> children() const;

  /// Empty if there is no such attribute.
  [[nodiscard]] std::string text_attribute(const char* name) const;
  [[nodiscard]] std::vector<Index> integer_attribute(const char* name) const;

  /// Of a dataset of numbers with so many dimensions, 1 or 2. One dimension is one row. The offset is not set.
  [[nodiscard]] ArrayLayout numbers(int dimensions) const;
  /// A 1-D dataset of strings or integers as text. Of a table, it takes the column "index".
  [[nodiscard]] std::vector<std::string> names(Allowance& allowance) const;
  /// The ids of a dataset's filters, in the order in which they were applied. All of them can be undone.
  [[nodiscard]] std::vector<H5Z_filter_t> filters() const;

 private:
  Node(std::shared_ptr<const InputFile> file, std::string path, Handle handle);
  /// Refuses a dataset that claims more elements of this size than its file can hold.
  [[nodiscard]] std::vector<Index> shape(int dimensions, Index element_bytes) const;
  [[nodiscard]] Handle dataset_type() const;

  std::shared_ptr<const InputFile> file_;
  std::string path_;
  Handle handle_;
};

}  // namespace corr::hdf5
