#include "model/plan.hpp"

#include <array>

namespace corr {

std::string_view name_of(Product product) {
  constexpr std::array names{"sgemm", "dgemm", "tensor", "exact", "int8", "popcount"};
  return names.at(static_cast<std::size_t>(product));
}

}  // namespace corr
