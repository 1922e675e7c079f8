#pragma once

#include <corr/options.hpp>
#include <corr/text.hpp>
#include <string>

namespace corr {

inline constexpr Index kib = Index{1} << 10;
inline constexpr Index mib = Index{1} << 20;
inline constexpr Index gib = Index{1} << 30;
inline constexpr Index cache_line = 64;
inline constexpr Index huge_page = 2 * mib;

constexpr Index bytes_of(Precision precision) { return precision == Precision::f32 ? 4 : 8; }

/// As a budget flag takes it, rounded up: "97M".
std::string format_budget(Index bytes);

/// Calls `function` with a float or a double, so that it can name the type.
template <class Function>
decltype(auto) with_type(Precision precision, Function&& function) {
  return precision == Precision::f32 ? function(float{}) : function(double{});
}

}  // namespace corr
