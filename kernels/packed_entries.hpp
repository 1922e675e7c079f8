#pragma once

#include <cstdint>

namespace corr::kernels {

/// An entry of a sparse panel as it crosses the bus. Cells are counted along the panel's rows.
template <class Cell, class Value>
struct alignas(sizeof(Cell) + sizeof(Value)) PackedEntry {
  Cell cell;
  Value value;
};

using NarrowEntry = PackedEntry<std::uint32_t, float>;
using WideEntry = PackedEntry<std::uint64_t, double>;

}  // namespace corr::kernels
