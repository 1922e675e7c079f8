#include "columns.hpp"

#include <algorithm>
#include <corr/data.hpp>
#include <corr/error.hpp>
#include <cstddef>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

namespace corr::python {
namespace {

bool bit_at(const void* bits, Index index) {
  return (static_cast<const std::uint8_t*>(bits)[index / 8] >> (index % 8) & 1) != 0;
}

const std::byte* place_of(const Input& row, Index cell) {
  return static_cast<const std::byte*>(row.data) + cell * row.column_stride_bytes;
}

/// The width is a multiple of four bytes.
double wide_integer(const std::byte* first, Index width) {
  std::int32_t highest = 0;
  std::memcpy(&highest, first + width - 4, 4);
  double value = highest;
  for (Index offset = width - 8; offset >= 0; offset -= 4) {
    std::uint32_t digit = 0;
    std::memcpy(&digit, first + offset, 4);
    value = value * 0x1p32 + digit;
  }
  return value;
}

/// The library converts every type of element, to the narrowest float that holds it.
template <class Float>
void read_elements(const Input& values, Range cells, Float* out) {
  const std::shared_ptr<const Source> source = named_array(values, {});
  source->read({0, 1}, cells, out, cells.size());
  if (std::is_same_v<Float, float> || source->info().type == Precision::f64) return;
  // The floats fill the first half, so widening from the back overwrites none that is still needed.
  for (Index i = cells.size() - 1; i >= 0; --i) {
    float value = 0;
    std::memcpy(&value, reinterpret_cast<const std::byte*>(out) + i * sizeof value, sizeof value);
    out[i] = value;
  }
}

template <class Float>
void read_chunk(const Chunk& chunk, Range cells, Float* out) {
  constexpr Float gap = std::numeric_limits<Float>::quiet_NaN();
  const auto set_each = [&](auto value_of) {
    for (Index i = 0; i < cells.size(); ++i) out[i] = static_cast<Float>(value_of(cells.begin + i, out[i]));
  };
  const Input& values = chunk.values;
  switch (chunk.storage) {
    case Chunk::Storage::elements:
      read_elements(values, cells, out);
      break;
    case Chunk::Storage::bits:
      set_each([&](Index cell, const Float&) { return bit_at(values.data, chunk.first_bit + cell); });
      break;
    case Chunk::Storage::decimals:
      set_each([&](Index cell, const Float&) {
        return wide_integer(place_of(values, cell), values.column_stride_bytes) / chunk.divisor;
      });
      break;
    case Chunk::Storage::nothing:
      std::fill_n(out, cells.size(), gap);
  }
  if (chunk.validity != nullptr) {
    set_each([&](Index cell, Float value) { return bit_at(chunk.validity, chunk.first_bit + cell) ? value : gap; });
  }
  if (chunk.mask.data != nullptr) {
    set_each([&](Index cell, Float value) { return *place_of(chunk.mask, cell) == std::byte{0} ? value : gap; });
  }
}

class ColumnSource : public Source {
 public:
  ColumnSource(std::vector<Column> columns, SourceInfo info) : columns_(std::move(columns)), info_(std::move(info)) {
    info_.rows = std::ssize(columns_);
    info_.columns = columns_.empty() ? 0 : columns_.front().size();
    for (const Column& column : columns_) {
      if (column.size() != info_.columns) throw InputError(info_.name + " has columns of different lengths");
      info_.type = std::max(info_.type, column.type());
      info_.float64_array |= column.is_float64();
    }
    if (info_.column_major) std::swap(info_.rows, info_.columns);
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }

  void read(Range rows, Range columns, void* out, Index stride) const override {
    info_.type == Precision::f64 ? read_as(rows, columns, static_cast<double*>(out), stride)
                                 : read_as(rows, columns, static_cast<float*>(out), stride);
  }

 private:
  template <class Float>
  void read_as(Range rows, Range columns, Float* out, Index stride) const {
    if (!info_.column_major) {
      for (Index i = 0; i < rows.size(); ++i) columns_[rows.begin + i].read(columns, out + i * stride);
      return;
    }
    // So few rows at a time that their cache lines stay until the next columns have filled them.
    constexpr Index height = 512;
    std::vector<Float> cells(height);
    for (Index piece = 0; piece < rows.pieces(height); ++piece) {
      const Range some = rows.piece(piece, height);
      for (Index j = 0; j < columns.size(); ++j) {
        columns_[columns.begin + j].read(some, cells.data());
        for (Index i = 0; i < some.size(); ++i) out[(piece * height + i) * stride + j] = cells[i];
      }
    }
  }

  std::vector<Column> columns_;
  SourceInfo info_;
};

}  // namespace

void Column::append(const Chunk& chunk, std::shared_ptr<const void> owner) {
  const bool is_decimal = chunk.storage == Chunk::Storage::decimals;
  is_float64_ = is_decimal || chunk.values.type == ElementType::f64;
  if (is_decimal) type_ = Precision::f64;
  if (chunk.storage == Chunk::Storage::elements) type_ = named_array(chunk.values, {})->info().type;
  ends_.push_back(size() + chunk.values.columns);
  chunks_.push_back(chunk);
  owners_.push_back(std::move(owner));
}

template <class Float>
void Column::read(Range cells, Float* out) const {
  while (!cells.empty()) {
    const auto end = std::upper_bound(ends_.begin(), ends_.end(), cells.begin);
    const Chunk& chunk = chunks_[end - ends_.begin()];
    const Index start = *end - chunk.values.columns;
    const Range within{cells.begin - start, std::min(cells.end, *end) - start};
    read_chunk(chunk, within, out);
    cells.begin += within.size();
    out += within.size();
  }
}

template void Column::read(Range cells, float* out) const;
template void Column::read(Range cells, double* out) const;

std::shared_ptr<const Source> source_of_columns(std::vector<Column> columns, SourceInfo info) {
  return std::make_shared<ColumnSource>(std::move(columns), std::move(info));
}

}  // namespace corr::python
