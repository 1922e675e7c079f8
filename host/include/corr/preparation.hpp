#pragma once

#include <corr/data.hpp>
#include <corr/names.hpp>
#include <optional>
#include <string>
#include <vector>

namespace corr {

enum class Transform { log2p1, diff, returns, log_returns, none };
template <>
inline constexpr std::array names_of<Transform>{"log2p1"sv, "diff"sv, "returns"sv, "log-returns"sv, "none"sv};

/// What makes the counts of different samples comparable.
struct Normalization {
  /// Each sample is scaled to `total`, or to the median of the positive totals. `clr` is ln(1 + x) less its mean.
  enum class Kind { none, total, median, clr };

  Kind kind = Kind::none;
  double total = 1e6;
};

/// Names, in which * matches anything, or "@FILE" for a file with one name a line. Where the input has no names:
/// indices from 0, and ranges such as "0-4". A ^ before the first entry leaves them all out instead. Empty for all.
using NameList = std::vector<std::string>;

/// What is done to the data before it is correlated, in float64. The steps come in this order: observations,
/// normalize, transform, variables and their filters, weights, regress.
struct Preparation {
  /// Applied along each variable, after two inputs are matched.
  Transform transform = Transform::none;
  /// For the second input, in place of `transform`.
  std::optional<Transform> with_transform{};

  NameList observations{};
  /// Each for one input only.
  Normalization normalize{};
  Normalization with_normalize{};
  NameList variables{};
  NameList with_variables{};

  /// Filters of the first input's variables: by how many values are not 0 as read, by the share that is missing, and
  /// then the so many of largest variance.
  std::optional<Index> min_nonzero{};
  std::optional<double> max_missing{};
  std::optional<Index> top_variance{};

  /// One row or one column, with a number of 0 or more for each observation as read. 0 drops it.
  Data weights{};
  /// Instead: weights that halve with every so many observations before the last.
  std::optional<double> half_life{};

  /// A row for each observation as read, or a column if its names or its shape say so.
  Data regress{};
  NameList regress_columns{};
  /// Also regresses out the powers of the observations' positions, up to this one.
  std::optional<Index> detrend{};

  /// The variables that become the result's rows.
  NameList query{};
};

}  // namespace corr
