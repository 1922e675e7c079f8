#include "formats/array/array_stack.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>
#include <utility>

#include "core/bytes.hpp"
#include "source/memory_source.hpp"
#include "source/slice.hpp"

namespace corr {
namespace {

/// In C's order the members follow each other, so the file is one tall matrix, and each member a slice of it.
class StackInFile : public Source {
 public:
  StackInFile(InputFile file, const ArrayLayout& layout, bool by_columns)
      : by_columns_(by_columns), all_(std::move(file), as_one_matrix(layout, by_columns)), info_(all_.info()) {
    info_.members = layout.members;
    (by_columns ? info_.columns : info_.rows) = layout.rows;
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Range rows, Range columns, void* out, Index stride) const override {
    all_.read(rows, columns, out, stride);
  }
  void check_unchanged() const override { all_.check_unchanged(); }

  [[nodiscard]] std::unique_ptr<Source> member(Index index) const override {
    const auto run = [](Index place, Index length) { return Range{place * length, (place + 1) * length}; };
    return std::make_unique<Slice>(borrowed(all_), run(by_columns_ ? 0 : index, info_.rows),
                                   run(by_columns_ ? index : 0, info_.columns));
  }

 private:
  static ArrayLayout as_one_matrix(ArrayLayout layout, bool by_columns) {
    layout.rows *= std::exchange(layout.members, 0);
    return by_columns ? layout.transposed() : layout;
  }

  bool by_columns_;
  ArrayFile all_;
  SourceInfo info_;
};

class StackInMemory : public MemorySource {
 public:
  StackInMemory(Matrix<std::byte> bytes, const Input& array, const std::string& name)
      : MemorySource(array, name), bytes_(std::move(bytes)) {
    edit_info().stored_as = numpy_name(array.type);
    edit_info().held_bytes = bytes_.columns();
  }

 private:
  Matrix<std::byte> bytes_;
};

std::unique_ptr<Source> read_interleaved(const InputFile& file, const ArrayLayout& layout, bool by_columns,
                                         Index host_memory) {
  const auto size = static_cast<Index>(layout.bytes());
  if (size > host_memory) {
    throw OutOfMemory(fmt::format("{}: a 3-D array in Fortran's order is read whole, and its {} pass the budget; raise "
                                  "{}, or save numpy.ascontiguousarray(x)",
                                  file.name(), format_bytes(layout.bytes()), mention("host_memory")),
                      size);
  }
  Matrix<std::byte> bytes(1, size);
  file.read(layout.offset, bytes.data(), size);
  file.check_unchanged();
  Input array = Input().stacked(layout.members, bytes_of(layout.type));
  array.data = bytes.data();
  array.type = layout.type;
  array.byte_swapped = layout.byte_swapped;
  array.rows = layout.rows;
  array.columns = layout.columns;
  array.row_stride_bytes = layout.members * array.member_stride_bytes;
  array.column_stride_bytes = layout.rows * array.row_stride_bytes;
  if (by_columns) {
    std::swap(array.rows, array.columns);
    std::swap(array.row_stride_bytes, array.column_stride_bytes);
  }
  return std::make_unique<StackInMemory>(std::move(bytes), array, file.name());
}

}  // namespace

std::unique_ptr<Source> open_array_stack(InputFile file, const ArrayLayout& layout, bool by_columns,
                                         Index host_memory) {
  if (layout.column_major) return read_interleaved(file, layout, by_columns, host_memory);
  return std::make_unique<StackInFile>(std::move(file), layout, by_columns);
}

}  // namespace corr
