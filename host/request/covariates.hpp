#pragma once

#include <corr/data.hpp>
#include <span>
#include <string>
#include <vector>

#include "request/input_opener.hpp"

namespace corr {

/// The observations that are left, as the input had them.
struct ObservationsAsRead {
  /// Of the input as it was opened.
  const SourceInfo& info;
  /// An index into that for each observation that is left.
  std::span<const Index> origins;
};

/// A weight or a regressor.
struct Covariate {
  std::string name;
  /// NaN for a gap. For a column of words, the number of each one's level.
  std::vector<double> values;
  /// How many different words it has; 0 for numbers.
  Index levels = 0;
  /// The first of them, where they stand among so many numbers that they look like a mistake.
  std::string stray_word{};
};

struct Covariates {
  /// How messages call the table.
  std::string name;
  bool has_names = false;
  /// Each has a value for every observation that is left.
  std::vector<Covariate> columns;
};

/// Reads the table of an option, with a row or a column for each observation as read. It is matched by name where both
/// have names, and otherwise by position. Throws InputError if it does not fit.
Covariates read_covariates(const Data& data, const std::string& option, const ObservationsAsRead& observations,
                           InputOpener& opener);

}  // namespace corr
