#pragma once

#include <corr/names.hpp>
#include <optional>

namespace corr {

enum class Transform { log2p1, diff, returns, log_returns, none };
template <>
inline constexpr std::array names_of<Transform>{"log2p1"sv, "diff"sv, "returns"sv, "log-returns"sv, "none"sv};

/// What is done to the data before it is correlated, in float64.
struct Preparation {
  /// Applied along each variable, after two inputs are matched.
  Transform transform = Transform::none;
  /// For the second input, in place of `transform`.
  std::optional<Transform> with_transform{};
};

}  // namespace corr
