#include "source/sparse_matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <corr/error.hpp>
#include <utility>

namespace corr {
namespace {

template <class T>
void sort_line(std::int32_t* indices, T* values, Index count) {
  if (std::is_sorted(indices, indices + count)) return;
  // Cell Ranger lists a cell's genes backwards.
  if (std::is_sorted(indices, indices + count, std::greater<>())) {
    std::reverse(indices, indices + count);
    return std::reverse(values, values + count);
  }
  std::vector<std::pair<std::int32_t, T>> entries(count);
  for (Index i = 0; i < count; ++i) entries[i] = {indices[i], values[i]};
  std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  for (Index i = 0; i < count; ++i) std::tie(indices[i], values[i]) = entries[i];
}

/// For sorted lines of float64.
void add_up_repeats(SparseMatrix& matrix) {
  std::int32_t* indices = matrix.indices.data();
  auto* values = matrix.values_as<double>();
  Index used = 0;
  Index next = 0;
  for (Index& end : matrix.starts) {
    for (const Index first = used; next < end; ++next) {
      if (used > first && indices[used - 1] == indices[next]) {
        values[used - 1] += values[next];
      } else {
        indices[used] = indices[next];
        values[used++] = values[next];
      }
    }
    end = used;
  }
}

}  // namespace

void check_line_starts(const SparseInput& matrix, const std::string& name) {
  Index before = 0;
  for (Index line = 0; line <= line_count(matrix); ++line) {
    const Index start = line_start(matrix, line);
    if (start < before || start > (line == 0 ? 0 : matrix.entries)) {
      throw InputError(
          fmt::format("{}: indptr[{}] is {}, but it must ascend from 0 to the number of entries, {}; make it again",
                      name, line, start, matrix.entries));
    }
    before = start;
  }
}

void SparseMatrix::allocate(Index entries) {
  indices = {1, entries};
  values = {1, entries * bytes_of(type)};
}

SparseInput SparseMatrix::view() const {
  return {.rows = rows,
          .columns = columns,
          .column_major = column_major,
          .entries = indices.columns(),
          .starts = {starts.data(), ElementType::i64},
          .indices = {indices.data(), ElementType::i32},
          .values = {values.data(), type == Precision::f32 ? ElementType::f32 : ElementType::f64}};
}

Index SparseMatrix::bytes() const {
  return std::ssize(starts) * Index{sizeof(Index)} + indices.columns() * Index{sizeof(std::int32_t)} + values.columns();
}

void SparseMatrix::transpose() {
  std::swap(rows, columns);
  column_major = !column_major;
}

void SparseMatrix::widen(Index used) {
  if (std::exchange(type, Precision::f64) == Precision::f64) return;
  const Matrix<std::byte> narrow = std::exchange(values, {1, 2 * values.columns()});
  std::copy_n(reinterpret_cast<const float*>(narrow.data()), used, values_as<double>());
}

void SparseMatrix::sort_lines(ThreadPool& pool) {
  constexpr Index lines_per_task = 256;
  const Range lines{0, std::ssize(starts) - 1};
  std::atomic<bool> repeats = false;
  pool.for_each(lines.pieces(lines_per_task), [&](Index task, int) {
    const Range some = lines.piece(task, lines_per_task);
    for (Index line = some.begin; line < some.end; ++line) {
      std::int32_t* first = indices.data() + starts[line];
      const Index count = starts[line + 1] - starts[line];
      with_type(type, [&]<class T>(T) { sort_line(first, values_as<T>() + starts[line], count); });
      if (std::adjacent_find(first, first + count) != first + count) repeats = true;
    }
  });
  if (!repeats) return;
  widen(starts.back());
  add_up_repeats(*this);
}

void SparseMatrix::keep_rows(const std::vector<bool>& kept) {
  constexpr std::int32_t dropped = -2;
  constexpr std::int32_t out_of_range = -1;
  std::vector<std::int32_t> new_row(rows);
  std::int32_t kept_rows = 0;
  for (Index row = 0; row < rows; ++row) new_row[row] = kept[row] ? kept_rows++ : dropped;
  if (kept_rows == rows) return;

  std::vector<Index> new_starts{0};
  with_type(type, [&]<class T>(T) {
    Index used = 0;
    for (Index line = 0; line + 1 < std::ssize(starts); ++line) {
      if (!column_major && !kept[line]) continue;
      for (Index entry = starts[line]; entry < starts[line + 1]; ++entry) {
        std::int32_t index = indices(0, entry);
        if (column_major) index = Range{0, rows}.contains(index) ? new_row[index] : out_of_range;
        if (column_major && index == dropped) continue;
        indices(0, used) = index;
        values_as<T>()[used++] = values_as<T>()[entry];
      }
      new_starts.push_back(used);
    }
  });
  starts = std::move(new_starts);
  rows = kept_rows;
}

}  // namespace corr
