#include "formats/array/array_layout.hpp"

#include <array>
#include <bit>

#include "source/memory_source.hpp"

namespace corr {
namespace {

static_assert(std::endian::native == std::endian::little, "the binary formats are read and written without swapping");

struct Spelling {
  std::string_view name;
  std::string_view code;
};

/// In ElementType's order.
constexpr std::array<Spelling, 13> spellings{{{"float16", "f2"},
                                              {"float32", "f4"},
                                              {"float64", "f8"},
                                              {"int8", "i1"},
                                              {"int16", "i2"},
                                              {"int32", "i4"},
                                              {"int64", "i8"},
                                              {"uint8", "u1"},
                                              {"uint16", "u2"},
                                              {"uint32", "u4"},
                                              {"uint64", "u8"},
                                              {"bool", "b1"},
                                              {"bfloat16", "V2"}}};

}  // namespace

double ArrayLayout::bytes() const {
  return static_cast<double>(std::max<Index>(members, 1)) * static_cast<double>(rows) * static_cast<double>(columns) *
         static_cast<double>(bytes_of(type));
}

std::string_view numpy_name(ElementType type) { return spellings.at(static_cast<std::size_t>(type)).name; }

std::string_view numpy_code(ElementType type) { return spellings.at(static_cast<std::size_t>(type)).code; }

ElementType element_type_of(Precision precision) {
  return precision == Precision::f32 ? ElementType::f32 : ElementType::f64;
}

}  // namespace corr
