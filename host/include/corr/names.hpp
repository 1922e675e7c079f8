#pragma once

#include <array>
#include <corr/options.hpp>
#include <cstddef>
#include <string_view>

namespace corr {

/// What users call the values of each option, in the enum's order.
/// Hidden, or the loader would give a later library the shorter lists of a program that was built before it.
template <class Enum>
[[gnu::visibility("hidden")]] inline constexpr auto names_of = nullptr;

using namespace std::string_view_literals;
template <>
inline constexpr std::array names_of<Method>{"pearson"sv, "spearman"sv, "kendall"sv,
                                             "bicor"sv,   "cosine"sv,   "covariance"sv};
template <>
inline constexpr std::array names_of<Missing>{"pairwise"sv, "complete"sv, "propagate"sv, "error"sv, "mean"sv};
template <>
inline constexpr std::array names_of<Precision>{"f32"sv, "f64"sv};
template <>
inline constexpr std::array names_of<Device>{"auto"sv, "gpu"sv, "cpu"sv};
template <>
inline constexpr std::array names_of<Math>{"auto"sv, "sgemm"sv, "tensor"sv};
template <>
inline constexpr std::array names_of<Sign>{"both"sv, "positive"sv, "negative"sv, "signed"sv};
template <>
inline constexpr std::array names_of<EdgeField>{"row"sv, "col"sv, "r"sv, "r2"sv, "n"sv, "p"sv, "q"sv, "weight"sv};
template <>
inline constexpr std::array names_of<Summary>{"degree"sv, "strength"sv, "mean"sv, "mean-z"sv, "rms"sv};

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of<Enum>[static_cast<std::size_t>(value)];
}

}  // namespace corr
