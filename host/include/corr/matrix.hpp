#pragma once

#include <corr/export.hpp>
#include <cstdint>
#include <memory>
#include <type_traits>

namespace corr {

using Index = std::int64_t;

enum class Memory { host, gpu };

/// Someone else's matrix. Strides count elements.
template <class T>
struct MatrixView {
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index row_stride = columns;
  Index column_stride = 1;
  Memory memory = Memory::host;
  /// For GPU memory: the cudaStream_t whose earlier work corr waits for. Null is the legacy default stream.
  void* stream = nullptr;

  T& operator()(Index row, Index column) const { return data[row * row_stride + column * column_stride]; }
  [[nodiscard]] T* row(Index index) const { return data + index * row_stride; }
  [[nodiscard]] MatrixView transposed() const {
    return {data, columns, rows, column_stride, row_stride, memory, stream};
  }
  [[nodiscard]] MatrixView on_gpu(void* cuda_stream = nullptr) const {
    return {data, rows, columns, row_stride, column_stride, Memory::gpu, cuda_stream};
  }
  operator MatrixView<const T>() const { return {data, rows, columns, row_stride, column_stride, memory, stream}; }
};

namespace detail {
/// Uninitialized host memory, on huge pages when large. Throws OutOfMemory.
CORR_API std::shared_ptr<void> allocate(Index rows, Index columns, Index element_bytes);
}  // namespace detail

/// A row-major matrix in host memory. It starts uninitialized, because zeroing costs as much as filling.
template <class T>
class Matrix {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Matrix() = default;
  Matrix(Index rows, Index columns)
      : storage_(detail::allocate(rows, columns, sizeof(T))), rows_(rows), columns_(columns) {}
  Matrix(Matrix&&) noexcept = default;
  Matrix& operator=(Matrix&&) noexcept = default;

  [[nodiscard]] Index rows() const { return storage_ ? rows_ : 0; }
  [[nodiscard]] Index columns() const { return storage_ ? columns_ : 0; }
  [[nodiscard]] T* data() { return static_cast<T*>(storage_.get()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(storage_.get()); }
  T& operator()(Index row, Index column) { return data()[row * columns_ + column]; }
  const T& operator()(Index row, Index column) const { return data()[row * columns_ + column]; }
  [[nodiscard]] MatrixView<T> view() { return {data(), rows(), columns()}; }
  [[nodiscard]] MatrixView<const T> view() const { return {data(), rows(), columns()}; }

 private:
  std::shared_ptr<void> storage_;
  Index rows_ = 0;
  Index columns_ = 0;
};

}  // namespace corr
