#include "model/edge_fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/error.hpp>

#include "source/memory_source.hpp"

namespace corr {
namespace {

template <auto Member, class T>
FieldArray field_of(std::string_view name, MatrixView<T> array) {
  return {name, array, [](std::span<const Edge> edges, void* to) {
            std::transform(edges.begin(), edges.end(), static_cast<T*>(to),
                           [](const Edge& edge) { return static_cast<T>(edge.*Member); });
          }};
}

}  // namespace

std::vector<FieldArray> wanted_fields(const EdgeArrays& out, Index count) {
  std::vector<FieldArray> fields{field_of<&Edge::row>("row", out.row),
                                 field_of<&Edge::col>("col", out.col),
                                 std::visit([](auto r) { return field_of<&Edge::r>("r", r); }, out.r),
                                 field_of<&Edge::n>("n", out.n),
                                 field_of<&Edge::p>("p", out.p),
                                 field_of<&Edge::q>("q", out.q)};
  std::erase_if(fields, [](const FieldArray& field) { return field.array.data == nullptr; });
  for (const FieldArray& field : fields) {
    const Input& array = field.array;
    if (array.rows != 1 || array.columns != count || (count > 1 && array.column_stride_bytes != bytes_of(array.type))) {
      throw UsageError(fmt::format("the output for {} must be one row of {} adjacent elements", field.name, count));
    }
    if (array.memory != fields.front().array.memory) {
      throw UsageError("the outputs must be all in host memory or all in GPU memory");
    }
  }
  return fields;
}

void split_on_host(std::span<const FieldArray> fields, std::span<const Edge> edges, ThreadPool& pool) {
  const Range all{0, std::ssize(edges)};
  pool.for_each(all.pieces(edges_per_split), [&](Index piece, int) {
    const Range some = all.piece(piece, edges_per_split);
    for (const FieldArray& field : fields)
      field.pack(edges.subspan(some.begin, some.size()), field.place_of(some.begin));
  });
}

}  // namespace corr
