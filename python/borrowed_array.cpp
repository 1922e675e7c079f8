#include "borrowed_array.hpp"

#include <nanobind/ndarray.h>

#include <array>
#include <bit>
#include <cctype>
#include <corr/error.hpp>
#include <cstdint>
#include <string_view>

namespace corr::python {
namespace {

namespace nb = nanobind;
using Kind = nb::dlpack::dtype_code;

ElementType element_type(Kind kind, std::size_t bytes) {
  using enum ElementType;
  const auto width = std::countr_zero(bytes);
  if (kind == Kind::Bool) return boolean;
  if (kind == Kind::Int) return std::array{i8, i16, i32, i64}.at(width);
  if (kind == Kind::UInt) return std::array{u8, u16, u32, u64}.at(width);
  if (kind == Kind::Bfloat && bytes == 2) return bf16;
  if (kind == Kind::Float) return std::array{f16, f32, f64}.at(width - 1);
  throw InputError("the array's elements are not real numbers; convert it to float32 or float64");
}

/// From a type code of Python's struct module.
Kind kind_of(char code) {
  if (code == '?') return Kind::Bool;
  if (code == 'e' || code == 'f' || code == 'd') return Kind::Float;
  return std::isupper(code) != 0 ? Kind::UInt : Kind::Int;
}

/// A 1-D array is one row, and a 3-D array a stack of matrices.
void set_layout(Input& array, std::size_t axes, const Index* shape, const Index* strides, Index stride_unit) {
  if (axes < 1 || axes > 3) throw UsageError("an array must have one, two or three dimensions");
  array.columns = shape[axes - 1];
  array.column_stride_bytes = strides[axes - 1] * stride_unit;
  array.rows = axes > 1 ? shape[axes - 2] : 1;
  array.row_stride_bytes = axes > 1 ? strides[axes - 2] * stride_unit : array.columns * array.column_stride_bytes;
  if (axes == 3) array = array.stacked(shape[0], strides[0] * stride_unit);
}

}  // namespace

BorrowedArray::BorrowedArray(nb::handle exported) {
  if (nb::isinstance<nb::tuple>(exported)) {
    borrow_dlpack(exported[0], std::bit_cast<void*>(nb::cast<std::uintptr_t>(exported[1])));
  } else if (!exported.is_none()) {
    borrow_buffer(exported);
  }
}

Input BorrowedArray::as_one_matrix() const {
  if (array_.members <= 1) return array_;
  Input matrix = array_.stacked(0, 0);
  matrix.rows *= array_.members;
  if (array_.rows == 1) matrix.row_stride_bytes = array_.member_stride_bytes;
  if (array_.rows * matrix.row_stride_bytes == array_.member_stride_bytes) return matrix;
  throw UsageError("the matrices of a 3-D " + mention("out") + " must lie one below the other; make it C-contiguous");
}

// DLPack cannot describe swapped bytes, or strides that are no multiple of the element's size; a buffer can.
void BorrowedArray::borrow_buffer(nb::handle buffer) {
  const std::shared_ptr<Py_buffer> view(new Py_buffer{}, [](Py_buffer* held) {
    PyBuffer_Release(held);
    delete held;
  });
  if (PyObject_GetBuffer(buffer.ptr(), view.get(), PyBUF_RECORDS_RO) != 0) throw nb::python_error();
  loan_ = view;
  const std::string_view format = view->format;
  array_.data = view->buf;
  array_.type = element_type(kind_of(format.back()), view->itemsize);
  array_.byte_swapped = format.front() == (std::endian::native == std::endian::little ? '>' : '<');
  set_layout(array_, view->ndim, view->shape, view->strides, 1);
}

void BorrowedArray::borrow_dlpack(nb::handle capsule, void* stream) {
  const auto tensor = std::make_shared<nb::ndarray<nb::ro>>(nb::cast<nb::ndarray<nb::ro>>(capsule));
  loan_ = tensor;
  array_.data = tensor->data();
  array_.type = element_type(static_cast<Kind>(tensor->dtype().code), tensor->itemsize());
  const int device = tensor->device_type();
  const bool on_host = device == nb::device::cpu::value || device == nb::device::cuda_host::value;
  array_.memory = on_host ? Memory::host : Memory::gpu;
  array_.stream = stream;
  set_layout(array_, tensor->ndim(), tensor->shape_ptr(), tensor->stride_ptr(), static_cast<Index>(tensor->itemsize()));
}

}  // namespace corr::python
