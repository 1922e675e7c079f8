#pragma once

#include <nanobind/nanobind.h>

#include <corr/input.hpp>
#include <memory>
#include <variant>

namespace corr::python {

/// The memory of a Python array, held for as long as this lives. Make and destroy it with the GIL held.
class BorrowedArray {
 public:
  /// Takes an object with the buffer protocol, or a pair of a DLPack capsule and a CUDA stream. None has no data.
  explicit BorrowedArray(nanobind::handle exported);

  [[nodiscard]] const Input& input() const { return array_; }

  /// For results. The caller has checked that the array is writable, aligned and of this type.
  template <class T>
  [[nodiscard]] MatrixView<T> view() const {
    constexpr Index size = sizeof(T);
    const Input matrix = as_one_matrix();
    return {static_cast<T*>(const_cast<void*>(array_.data)),
            matrix.rows,
            array_.columns,
            matrix.row_stride_bytes / size,
            array_.column_stride_bytes / size,
            array_.memory,
            array_.stream};
  }

  [[nodiscard]] std::variant<MatrixView<float>, MatrixView<double>> float_view() const {
    if (array_.type == ElementType::f64) return view<double>();
    return view<float>();
  }

 private:
  /// The matrices of a 3-D array one below the other, which is how the library takes them.
  [[nodiscard]] Input as_one_matrix() const;
  void borrow_buffer(nanobind::handle buffer);
  void borrow_dlpack(nanobind::handle capsule, void* stream);

  Input array_;
  std::shared_ptr<void> loan_;
};

}  // namespace corr::python
