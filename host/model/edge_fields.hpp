#pragma once

#include <corr/edges.hpp>
#include <corr/input.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "core/bytes.hpp"
#include "core/range.hpp"
#include "core/thread_pool.hpp"

namespace corr {

/// A thread takes all fields of so many edges, which stay in its cache meanwhile.
inline constexpr Index edges_per_split = 64 * kib;

/// One field of a list of edges, and the array that it is to fill.
struct FieldArray {
  std::string_view name;
  Input array;
  /// Writes the field of each edge, packed, in the array's type.
  void (*pack)(std::span<const Edge> edges, void* to);

  [[nodiscard]] void* place_of(Index edge) const {
    return static_cast<std::byte*>(const_cast<void*>(array.data)) + edge * array.column_stride_bytes;
  }
};

/// The fields that have an array. Throws UsageError unless those suit `count` edges.
std::vector<FieldArray> wanted_fields(const EdgeArrays& out, Index count);

void split_on_host(std::span<const FieldArray> fields, std::span<const Edge> edges, ThreadPool& pool);

}  // namespace corr
