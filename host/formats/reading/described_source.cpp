#include "formats/reading/described_source.hpp"

#include <cstring>
#include <utility>

#include "core/bytes.hpp"
#include "source/memory_source.hpp"

namespace corr {
namespace {

class DescribedSource : public Source {
 public:
  DescribedSource(std::unique_ptr<Source> values, SourceInfo info, Scaling scaling)
      : values_(std::move(values)), info_(std::move(info)), scaling_(scaling) {
    const SourceInfo& stored = values_->info();
    info_.rows = stored.rows;
    info_.columns = stored.columns;
    info_.type = scaling.changes_nothing() ? stored.type : Precision::f64;
    info_.column_major = stored.column_major;
    info_.on_disk = stored.on_disk;
    info_.read_buffer_bytes = stored.read_buffer_bytes;
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }

  void read(Range rows, Range columns, void* out, Index stride) const override {
    if (scaling_.changes_nothing()) return values_->read(rows, columns, out, stride);
    with_type(values_->info().type, [&]<class T>(T) {
      // Floats fill the first half of each row, so scaling from the back overwrites none that is still needed.
      values_->read(rows, columns, out, stride * (std::is_same_v<T, float> ? 2 : 1));
      for (Index i = 0; i < rows.size(); ++i) {
        double* row = static_cast<double*>(out) + i * stride;
        for (Index j = columns.size() - 1; j >= 0; --j) {
          T stored{};
          std::memcpy(&stored, reinterpret_cast<const std::byte*>(row) + j * sizeof stored, sizeof stored);
          row[j] = stored * scaling_.slope + scaling_.intercept;
        }
      }
    });
  }

  [[nodiscard]] std::optional<Input> view() const override {
    return scaling_.changes_nothing() ? values_->view() : std::nullopt;
  }
  [[nodiscard]] Encoding encoding() const override {
    return scaling_.changes_nothing() ? values_->encoding() : Encoding{};
  }
  void read_lines(Range rows, Range columns, void* out, Index stride_bytes) const override {
    values_->read_lines(rows, columns, out, stride_bytes);
  }
  void prefetch() const override { values_->prefetch(); }
  void check_unchanged() const override { values_->check_unchanged(); }

 private:
  std::unique_ptr<Source> values_;
  SourceInfo info_;
  Scaling scaling_;
};

Input array_in(const std::byte* bytes, const ArrayLayout& layout) {
  const Index element = bytes_of(layout.type);
  Input array;
  array.data = bytes;
  array.type = layout.type;
  array.rows = layout.rows;
  array.columns = layout.columns;
  array.row_stride_bytes = layout.column_major ? element : layout.columns * element;
  array.column_stride_bytes = layout.column_major ? layout.rows * element : element;
  array.byte_swapped = layout.byte_swapped;
  return array;
}

class HeldArray : public MemorySource {
 public:
  HeldArray(Matrix<std::byte> bytes, const ArrayLayout& layout)
      : MemorySource(array_in(bytes.data(), layout), "the array"), bytes_(std::move(bytes)) {}

 private:
  Matrix<std::byte> bytes_;
};

}  // namespace

std::unique_ptr<Source> described(std::unique_ptr<Source> values, SourceInfo info, Scaling scaling) {
  return std::make_unique<DescribedSource>(std::move(values), std::move(info), scaling);
}

std::unique_ptr<Source> held_array(Matrix<std::byte> bytes, const ArrayLayout& layout) {
  return std::make_unique<HeldArray>(std::move(bytes), layout);
}

}  // namespace corr
