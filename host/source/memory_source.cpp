#include "source/memory_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <corr/error.hpp>
#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>

#include "core/bytes.hpp"
#include "core/copy.hpp"

namespace corr {
namespace {

struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    // Half's exponent and fraction, moved into a float's fields, read as the value times 2^-112, subnormals included.
    const float magnitude = std::bit_cast<float>(static_cast<std::uint32_t>(bits & 0x7fff) << 13) * 0x1p112F;
    if ((bits & 0x7c00) == 0x7c00) return std::numeric_limits<float>::quiet_NaN();
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
  }
};

/// The upper half of a float.
struct BrainFloat {
  std::uint16_t bits;

  explicit operator float() const { return std::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16); }
};

struct Boolean {
  std::uint8_t byte;

  explicit operator float() const { return byte != 0 ? 1 : 0; }
};

template <class Stored>
using FloatFor = std::conditional_t<sizeof(Stored) <= 2 || std::is_same_v<Stored, float>, float, double>;

template <class Function>
auto with_element(ElementType type, Function function) {
  using enum ElementType;
  // clang-format off
  switch (type) {
    case f16: return function(Half{});
    case f32: return function(float{});
    case f64: return function(double{});
    case i8: return function(std::int8_t{});
    case i16: return function(std::int16_t{});
    case i32: return function(std::int32_t{});
    case i64: return function(std::int64_t{});
    case u8: return function(std::uint8_t{});
    case u16: return function(std::uint16_t{});
    case u32: return function(std::uint32_t{});
    case u64: return function(std::uint64_t{});
    case boolean: return function(Boolean{});
    case bf16: return function(BrainFloat{});
  }
  // clang-format on
  throw UsageError("unknown element type");
}

template <class Stored, bool Swapped>
FloatFor<Stored> load(const std::byte* place) {
  std::array<std::byte, sizeof(Stored)> bytes{};
  std::memcpy(bytes.data(), place, bytes.size());
  if constexpr (Swapped) std::reverse(bytes.begin(), bytes.end());
  return static_cast<FloatFor<Stored>>(std::bit_cast<Stored>(bytes));
}

template <class Stored, bool Swapped>
void convert_as(const Input& array, Range rows, Range columns, MatrixView<FloatFor<Stored>> out) {
  const std::byte* first = static_cast<const std::byte*>(array.data) + rows.begin * array.row_stride_bytes +
                           columns.begin * array.column_stride_bytes;
  if (array.column_stride_bytes == sizeof(Stored)) {
    for (Index i = 0; i < out.rows; ++i) {
      const std::byte* row = first + i * array.row_stride_bytes;
      if constexpr (std::is_floating_point_v<Stored> && !Swapped) {
        std::memcpy(out.row(i), row, out.columns * sizeof(Stored));
      } else {
        for (Index j = 0; j < out.columns; ++j) out.row(i)[j] = load<Stored, Swapped>(row + j * sizeof(Stored));
      }
    }
    return;
  }
  // In narrow strips, so that a column-major array's cache lines are used whole.
  constexpr Index strip = 16;
  for (Index start = 0; start < out.columns; start += strip) {
    const Index stop = std::min(out.columns, start + strip);
    for (Index i = 0; i < out.rows; ++i) {
      for (Index j = start; j < stop; ++j) {
        out.row(i)[j] = load<Stored, Swapped>(first + i * array.row_stride_bytes + j * array.column_stride_bytes);
      }
    }
  }
}

bool is_plain_float(const Input& array) {
  const Index size = bytes_of(array.type);
  return (array.type == ElementType::f32 || array.type == ElementType::f64) && !array.byte_swapped &&
         reinterpret_cast<std::uintptr_t>(array.data) % size == 0 && array.row_stride_bytes % size == 0 &&
         array.column_stride_bytes % size == 0 && array.member_stride_bytes % size == 0;
}

}  // namespace

Index bytes_of(ElementType type) {
  return with_element(type, [](auto stored) { return Index{sizeof stored}; });
}

Precision float_type_for(ElementType type) {
  return with_element(type, [](auto stored) {
    return std::is_same_v<FloatFor<decltype(stored)>, float> ? Precision::f32 : Precision::f64;
  });
}

void convert(const Input& array, Range rows, Range columns, void* out, Index stride) {
  const Index element = bytes_of(array.type);
  if (is_plain_float(array) && array.row_stride_bytes == element && array.column_stride_bytes != element) {
    return with_type(float_type_for(array.type), [&]<class T>(T) {
      const Index line_stride = array.column_stride_bytes / element;
      const T* corner = static_cast<const T*>(array.data) + columns.begin * line_stride + rows.begin;
      const auto row = [&](Index i) { return static_cast<T*>(out) + i * stride; };
      copy_transposed<T>({corner, columns.size(), rows.size(), line_stride}, row, false);
    });
  }
  with_element(array.type, [&]<class Stored>(Stored) {
    const MatrixView<FloatFor<Stored>> to{static_cast<FloatFor<Stored>*>(out), rows.size(), columns.size(), stride};
    array.byte_swapped ? convert_as<Stored, true>(array, rows, columns, to)
                       : convert_as<Stored, false>(array, rows, columns, to);
  });
}

MemorySource::MemorySource(const Input& array, std::string name)
    : array_(array),
      info_{.name = std::move(name),
            .rows = array.rows,
            .columns = array.columns,
            .type = float_type_for(array.type),
            .float64_array = array.type == ElementType::f64,
            .column_major = array.rows > 1 && std::abs(array.row_stride_bytes) < std::abs(array.column_stride_bytes),
            .members = array.members} {
  if (array.data == nullptr && array.rows > 0 && array.columns > 0) {
    throw UsageError(fmt::format("{} has a shape but no data", info_.name));
  }
  if (array.memory == Memory::gpu && !is_plain_float(array)) {
    throw UsageError(fmt::format("{} is in GPU memory, so it must be aligned float32 or float64", info_.name));
  }
}

void MemorySource::read(Range rows, Range columns, void* out, Index stride) const {
  if (array_.memory == Memory::gpu) throw UsageError(fmt::format("{} is in GPU memory: use the GPU", info_.name));
  convert(array_, rows, columns, out, stride);
}

std::optional<Input> MemorySource::view() const {
  return is_plain_float(array_) ? std::optional(array_) : std::nullopt;
}

std::unique_ptr<Source> MemorySource::member(Index index) const {
  auto one = std::make_unique<MemorySource>(array_.member(index), info_.name);
  one->info_ = info_;
  one->info_.members = 0;
  return one;
}

Encoding MemorySource::encoding() const {
  const Index step = info_.column_major ? array_.row_stride_bytes : array_.column_stride_bytes;
  if (array_.memory == Memory::gpu || array_.byte_swapped || step != bytes_of(array_.type)) return {};
  return DenseEncoding{array_.type, array_.data,
                       info_.column_major ? array_.column_stride_bytes : array_.row_stride_bytes};
}

void MemorySource::read_lines(Range rows, Range columns, void* out, Index stride_bytes) const {
  const DenseEncoding dense = std::get<DenseEncoding>(encoding());
  const Index lines = (info_.column_major ? columns : rows).size();
  const Index line_bytes = (info_.column_major ? rows : columns).size() * bytes_of(array_.type);
  const std::byte* first = static_cast<const std::byte*>(array_.data) + rows.begin * array_.row_stride_bytes +
                           columns.begin * array_.column_stride_bytes;
  if (dense.line_stride_bytes == line_bytes && stride_bytes == line_bytes) {
    std::memcpy(out, first, lines * line_bytes);
    return;
  }
  for (Index line = 0; line < lines; ++line) {
    std::memcpy(static_cast<std::byte*>(out) + line * stride_bytes, first + line * dense.line_stride_bytes, line_bytes);
  }
}

}  // namespace corr
