#pragma once

#include <corr/data.hpp>
#include <corr/names.hpp>
#include <optional>
#include <vector>

namespace corr {

/// What is averaged: Fisher's z, whose mean is turned back by tanh unless Options::fisher_z is set, or r itself.
enum class Mean { fisher_z, r };
template <>
inline constexpr std::array names_of<Mean>{"fisher-z"sv, "r"sv};

/// Many matrices from one request. Its members are the inputs, the matrices of a 3-D input, or the windows of a series.
///
/// Unless they are averaged, the result is the members' matrices one below the other: Outputs and sinks then have
/// members x M rows. Outputs::upper has one row for each member.
struct Batch {
  /// The inputs after Request::input, with the same variables. Each is read and prepared as that is.
  std::vector<Data> more_inputs{};
  /// Observations in each window, after all preparation. Options::min_overlap then defaults to it.
  std::optional<Index> window{};
  /// From one window's start to the next one's. Default 1.
  std::optional<Index> step{};
  /// Gives one matrix: each pair's mean over the members in which it is not NaN.
  std::optional<Mean> mean{};
};

}  // namespace corr
