#include "request/design.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <corr/text.hpp>
#include <functional>
#include <set>
#include <utility>

#include "formats/table/words.hpp"
#include "request/name_list.hpp"

namespace corr {
namespace {

/// Which of equal values is the mean does not depend on rounding, so a constant with gaps stays one.
std::vector<double> with_mean_in_gaps(std::vector<double> values) {
  const auto is_value = [](double value) { return std::isfinite(value); };
  if (std::ranges::all_of(values, is_value)) return values;
  const auto first = std::ranges::find_if(values, is_value);
  const double origin = first != values.end() ? *first : 0;
  long double sum = 0;
  Index present = 0;
  for (const double value : values) {
    if (!is_value(value)) continue;
    sum += static_cast<long double>(value) - origin;
    ++present;
  }
  const auto mean = static_cast<double>(origin + sum / std::max<Index>(present, 1));
  std::ranges::replace_if(values, std::not_fn(is_value), mean);
  return values;
}

/// One for each level that occurs, but the first, which the constant stands for.
void add_indicators(const Covariate& column, const std::string& place, Regressors& regressors) {
  if (!column.stray_word.empty()) {
    throw InputError(fmt::format("{} has the word {} among its numbers; correct it, or write NA for a gap", place,
                                 table::excerpt(column.stray_word)));
  }
  std::set<double> levels;
  for (const double level : column.values) {
    if (std::isfinite(level)) levels.insert(level);
  }
  if (levels.size() > 1 && levels.size() + 1 >= column.values.size()) {
    throw InputError(
        fmt::format("{} has {} different words for {}, so it would explain everything; leave it out with {}", place,
                    levels.size(), counted(std::ssize(column.values), "observation"), mention("regress_columns")));
  }
  for (const double level : levels) {
    if (level == *levels.begin()) continue;
    std::vector<double> indicator = column.values;
    for (double& value : indicator) {
      if (std::isfinite(value)) value = value == level ? 1 : 0;
    }
    regressors.push_back(with_mean_in_gaps(std::move(indicator)));
  }
}

}  // namespace

std::vector<double> weights_from(Covariates table, const ObservationsAsRead& observations) {
  if (table.columns.size() != 1) {
    throw InputError(fmt::format("{} has {} for each observation, but {} takes one row or one column", table.name,
                                 counted(std::ssize(table.columns), "value"), mention("weights")));
  }
  Covariate& column = table.columns.front();
  if (column.levels > 0) {
    throw InputError(
        fmt::format("{} has words, but {} takes numbers, such as 1 to keep an observation and 0 to drop it", table.name,
                    mention("weights")));
  }
  const auto bad =
      std::ranges::find_if(column.values, [](double weight) { return !std::isfinite(weight) || weight < 0; });
  if (bad == column.values.end()) return std::move(column.values);
  throw InputError(
      fmt::format("{}: the weight of observation {} is {}, but must be a number of 0 or more", table.name,
                  describe_observation(observations.info, observations.origins[bad - column.values.begin()]),
                  std::isnan(*bad) ? "missing" : fmt::format("{}", *bad)));
}

Regressors regressors_from(Covariates table, const NameList& columns) {
  if (table.columns.empty()) throw InputError(table.name + " has no regressors, only names");
  std::vector<Index> chosen = indices_of({0, std::ssize(table.columns)});
  if (!columns.empty()) {
    std::vector<std::string> names;
    for (const Covariate& column : table.columns) {
      if (table.has_names) names.push_back(column.name);
    }
    ListChoice choice("regress_columns", columns);
    chosen = choice.choose({std::ssize(table.columns), names});
    choice.require_matches("regressor of " + table.name);
    if (chosen.empty())
      throw InputError(fmt::format("{} leaves no regressor of {}", mention("regress_columns"), table.name));
  }
  Regressors regressors;
  for (const Index index : chosen) {
    Covariate& column = table.columns[index];
    if (column.levels == 0) {
      regressors.push_back(with_mean_in_gaps(std::move(column.values)));
      continue;
    }
    const std::string name = table.has_names ? table::excerpt(column.name) : std::to_string(index);
    add_indicators(column, fmt::format("{}: the regressor {}", table.name, name), regressors);
  }
  return regressors;
}

}  // namespace corr
