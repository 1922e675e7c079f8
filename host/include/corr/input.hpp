#pragma once

#include <corr/matrix.hpp>
#include <cstdint>
#include <type_traits>

namespace corr {

enum class ElementType { f16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64, boolean, bf16 };

template <class T>
constexpr ElementType element_type_of() {
  using enum ElementType;
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8);
  if (std::is_same_v<T, bool>) return boolean;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? f32 : f64;
  if (std::is_signed_v<T>) return sizeof(T) == 1 ? i8 : sizeof(T) == 2 ? i16 : sizeof(T) == 4 ? i32 : i64;
  return sizeof(T) == 1 ? u8 : sizeof(T) == 2 ? u16 : sizeof(T) == 4 ? u32 : u64;
}

/// Variables in rows, of any element type; every MatrixView and Matrix converts to it.
/// In GPU memory the elements must be aligned f32 or f64.
struct Input {
  const void* data = nullptr;
  ElementType type = ElementType::f32;
  Index rows = 0;
  Index columns = 0;
  Index row_stride_bytes = 0;
  Index column_stride_bytes = 0;
  bool byte_swapped = false;
  Memory memory = Memory::host;
  void* stream = nullptr;
  /// Above 0 for a 3-D array, which holds this many matrices. The fields above describe the first.
  Index members = 0;
  Index member_stride_bytes = 0;

  Input() = default;
  template <class T>
  Input(const MatrixView<T>& view)
      : data(view.data),
        type(element_type_of<std::remove_const_t<T>>()),
        rows(view.rows),
        columns(view.columns),
        row_stride_bytes(view.row_stride * Index{sizeof(T)}),
        column_stride_bytes(view.column_stride * Index{sizeof(T)}),
        memory(view.memory),
        stream(view.stream) {}
  template <class T>
  Input(const Matrix<T>& matrix) : Input(matrix.view()) {}

  /// The 3-D array that starts with this matrix.
  [[nodiscard]] Input stacked(Index count, Index stride_bytes) const {
    Input stack = *this;
    stack.members = count;
    stack.member_stride_bytes = stride_bytes;
    return stack;
  }
  /// One matrix of a 3-D array.
  [[nodiscard]] Input member(Index index) const {
    Input one = stacked(0, 0);
    one.data = static_cast<const char*>(data) + index * member_stride_bytes;
    return one;
  }
};

}  // namespace corr
