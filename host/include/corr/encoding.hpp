#pragma once

#include <corr/input.hpp>
#include <cstdint>
#include <functional>
#include <span>
#include <variant>

// The compact forms in which a Source may hand over its values. They cross the bus as they are, and are decoded on the
// GPU. Decoding must give the same values as Source::read().
namespace corr {

/// Lines of numbers in this machine's byte order. A line is a variable or, if SourceInfo::column_major, an observation.
struct DenseEncoding {
  ElementType type = ElementType::f32;
  /// The first line, if all lie in host memory. Where that is pinned, the GPU fetches them from there.
  const void* data = nullptr;
  Index line_stride_bytes = 0;
};

/// PLINK's genotypes. A line is a variable, with four observations to a byte, the first in the lowest two bits:
/// 00 is the value 2, 01 is missing, 10 is 1 and 11 is 0.
struct GenotypeEncoding {};

/// Only the entries that are stored; all other cells are 0.
struct SparseEncoding {
  /// How many entries the variables before each one have, at most: one number for each variable, and then the total.
  std::span<const Index> entries_before{};
  /// f32 if that holds every entry's value, as it is before the two steps below.
  ElementType type = ElementType::f64;
  /// Whether an entry may be NaN or infinite.
  bool may_have_gaps = true;
  /// Decoding multiplies each entry by its observation's scale, unless there are none,
  std::span<const double> observation_scales{};
  /// and then takes log2(1 + x) of it, if this is set. Both steps are in float64, and keep 0 as it is.
  bool log2p1 = false;
};

/// std::monostate stands for none. What an encoding points to lives as long as its source.
using Encoding = std::variant<std::monostate, DenseEncoding, GenotypeEncoding, SparseEncoding>;

/// Its place counts from the source's first variable and observation.
struct SparseEntry {
  std::int32_t row;
  std::int32_t column;
  double value;
};

/// The entries are valid during the call.
using EntryConsumer = std::function<void(std::span<const SparseEntry>)>;

}  // namespace corr
