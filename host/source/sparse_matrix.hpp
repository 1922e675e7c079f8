#pragma once

#include <corr/sparse.hpp>
#include <cstdint>
#include <string>
#include <vector>

#include "core/bytes.hpp"
#include "core/thread_pool.hpp"

namespace corr {

/// Calls `function` with the array as a pointer to int32 or int64.
template <class Function>
decltype(auto) with_indices(const SparseInput::Array& array, Function&& function) {
  return array.type == ElementType::i32 ? function(static_cast<const std::int32_t*>(array.data))
                                        : function(static_cast<const std::int64_t*>(array.data));
}

inline Index line_count(const SparseInput& matrix) { return matrix.column_major ? matrix.columns : matrix.rows; }
inline Index line_length(const SparseInput& matrix) { return matrix.column_major ? matrix.rows : matrix.columns; }

/// The number of the line's first entry.
inline Index line_start(const SparseInput& matrix, Index line) {
  return with_indices(matrix.starts, [&](const auto* starts) { return Index{starts[line]}; });
}

/// Throws InputError unless the lines follow each other from the first entry on, and end within the entries.
void check_line_starts(const SparseInput& matrix, const std::string& name);

/// A CSR or CSC matrix that owns its arrays.
struct SparseMatrix {
  Index rows = 0;
  Index columns = 0;
  bool column_major = false;
  Precision type = Precision::f32;
  std::vector<Index> starts{};
  /// One row each. They may have room for more entries than `starts` uses.
  Matrix<std::int32_t> indices{};
  Matrix<std::byte> values{};

  /// Makes room, and leaves the entries undefined.
  void allocate(Index entries);
  template <class T>
  T* values_as() {
    return reinterpret_cast<T*>(values.data());
  }
  [[nodiscard]] SparseInput view() const;
  [[nodiscard]] Index bytes() const;

  void transpose();
  /// Changes the type to f64, and keeps the first `used` values.
  void widen(Index used);

  // These two need sound line starts.
  /// Makes each line's indices strictly ascend. Repeated entries add up.
  void sort_lines(ThreadPool& pool);
  /// Drops the other rows. An index that was out of range stays so.
  void keep_rows(const std::vector<bool>& kept);
};

}  // namespace corr
