#include "formats/hdf5/matrices.hpp"

#include <fmt/core.h>

#include "formats/array/array_file.hpp"
#include "formats/hdf5/numbers.hpp"
#include "formats/reading/described_source.hpp"

namespace corr::hdf5 {
namespace {

/// Counts are mostly stored as 32- or 64-bit integers, and nearly always fit float32. Returns the type of `values`.
Precision read_floats(const Node& dataset, const ArrayLayout& layout, Matrix<std::byte>& values, Allowance& allowance,
                      ThreadPool& pool) {
  const Index count = layout.rows * layout.columns;
  const auto float_bytes = static_cast<double>(count * Index{sizeof(float)});
  const bool wide = layout.type == ElementType::f64;
  allowance.take(wide ? 2 * float_bytes : float_bytes);
  if (!wide) {
    values = {1, count * Index{sizeof(float)}};
    if (read_numbers(dataset, layout, reinterpret_cast<float*>(values.data()), allowance, pool)) return Precision::f32;
    values = {};
    allowance.take(float_bytes);
  }
  values = {1, count * Index{sizeof(double)}};
  read_numbers(dataset, layout, reinterpret_cast<double*>(values.data()), allowance, pool);
  return Precision::f64;
}

}  // namespace

std::vector<Index> read_integers(const Node& dataset, const Allowance& allowance, ThreadPool& pool) {
  const ArrayLayout layout = dataset.numbers(1);
  allowance.require(static_cast<double>(layout.columns) * sizeof(Index));
  std::vector<Index> integers(layout.columns);
  if (!read_numbers(dataset, layout, integers.data(), allowance, pool)) {
    dataset.refuse("does not hold whole numbers; save the file again");
  }
  return integers;
}

SparseMatrix read_sparse(const Node& group, Shape shape, bool column_major, Allowance allowance, ThreadPool& pool) {
  const Node data = group["data"];
  const Node indices = group["indices"];
  const Node starts = group["indptr"];
  const ArrayLayout values_layout = data.numbers(1);
  const ArrayLayout indices_layout = indices.numbers(1);
  const Index entries = values_layout.columns;
  const Index lines = column_major ? shape.columns : shape.rows;
  if (indices_layout.columns != entries || starts.numbers(1).columns != lines + 1) {
    group.refuse(fmt::format("is {} x {}, but has {} data, {} indices and an indptr of {}; save the file again",
                             shape.rows, shape.columns, entries, indices_layout.columns, starts.numbers(1).columns));
  }
  allowance.take(static_cast<double>((shape.rows + shape.columns) * Index{sizeof(Index)}));
  allowance.require(static_cast<double>(entries) * (values_layout.type == ElementType::f64 ? 12 : 8));
  SparseMatrix matrix{shape.rows, shape.columns, column_major, Precision::f32, read_integers(starts, allowance, pool)};
  allowance.take(static_cast<double>(entries) * sizeof(std::int32_t));
  matrix.indices = {1, entries};
  check_line_starts(matrix.view(), group.file().name());
  if (matrix.starts.back() != entries) {
    starts.refuse(fmt::format("ends at {}, but there are {} data; save the file again", matrix.starts.back(), entries));
  }
  if (!read_numbers(indices, indices_layout, matrix.indices.data(), allowance, pool)) {
    indices.refuse("holds a number that is no index; save the file again");
  }
  matrix.type = read_floats(data, values_layout, matrix.values, allowance, pool);
  group.file().check_unchanged();
  return matrix;
}

std::unique_ptr<Source> open_dense(const Node& dataset, bool transposed, SourceInfo info, Allowance allowance,
                                   ThreadPool& pool) {
  ArrayLayout layout = dataset.numbers(2);
  std::unique_ptr<Source> values;
  if (const std::optional<Index> offset = plain_offset(dataset, layout)) {
    layout.offset = *offset;
    values = std::make_unique<ArrayFile>(InputFile(info.name), transposed ? layout.transposed() : layout);
  } else {
    Matrix<std::byte> bytes;
    layout = {element_type_of(read_floats(dataset, layout, bytes, allowance, pool)), layout.rows, layout.columns};
    info.held_bytes += bytes.columns();
    values = held_array(std::move(bytes), transposed ? layout.transposed() : layout);
  }
  dataset.file().check_unchanged();
  return described(std::move(values), std::move(info));
}

}  // namespace corr::hdf5
