#pragma once

#include <cfloat>

#include "math/row_stats.hpp"
#include "math/weights.hpp"

// A Team is the threads that share a row:
//
//     total(count, term), largest(count, term)   give every member the sum or the maximum of term(k) for k < count
//     each(count, visit)                         deals out the calls of visit(k), and lets all see what they wrote
//     list(count, test, out)                     writes the k that pass the test, in ascending order
namespace corr::math {

/// std::isfinite, in a form that compilers vectorize.
CORR_HOST_DEVICE bool is_value(double value) { return std::fabs(value) <= DBL_MAX; }

/// A row's weighted mean and sum of squares, over the observations that it has.
struct OwnValues {
  RowStats stats;
  /// For Weights::among().
  double top = 0;
  /// With weights: an observation that has the largest of the row's, and their sum.
  Index heaviest = 0;
  double weight = 0;

  [[nodiscard]] CORR_HOST_DEVICE double mean() const {
    return (stats.centring.shift + stats.centring.residual) / stats.centring.scale;
  }
};

/// Unless it is `centred`, the norm is taken about 0 instead of the mean.
template <class Team, class Row, class AnyWeights>
CORR_HOST_DEVICE OwnValues measure_own(const Team& team, Row row, Index columns, AnyWeights weights, bool centred) {
  const auto largest = [&](auto term) {
    return team.largest(columns, [=](Index k) {
      const double value = row[k];
      return is_value(value) ? term(k, value) : -infinity;
    });
  };
  OwnValues own;
  RowStats& stats = own.stats;
  stats.present = static_cast<std::int32_t>(team.total(columns, [=](Index k) { return is_value(row[k]) ? 1.0 : 0.0; }));
  if (stats.present == 0) return own;
  const double high = largest([](Index, double value) { return value; });
  const double low = -largest([](Index, double value) { return -value; });
  stats.constant = low == high;
  if (weights.given()) {
    own.top = largest([=](Index k, double) { return weights.log(k); });
    const auto place_of_top = [=, top = own.top](Index k, double) { return weights.log(k) == top ? double(k) : -1; };
    own.heaviest = static_cast<Index>(largest(place_of_top));
  }

  Centring& centring = stats.centring;
  centring.scale = safe_scale(std::fmax(-low, high));
  const auto sum = [&](auto term) {
    return team.total(columns, [=, top = own.top, about = centring](Index k) {
      const double value = row[k];
      const double weighted = weights.among(k, top) * term(about.deviation(value));
      return is_value(value) ? weighted : 0;
    });
  };
  own.weight = weights.given() ? sum([](double) { return 1.0; }) : stats.present;
  if (centred) {
    const auto itself = [](double deviation) { return deviation; };
    // A price that has stood still for many half-lives has its mean closer to that value than any rounding error.
    centring.shift = (weights.given() ? row[own.heaviest] : low) * centring.scale;
    centring.shift += sum(itself) / own.weight;
    centring.residual = sum(itself) / own.weight;
  }
  stats.norm = std::sqrt(sum([](double deviation) { return deviation * deviation; }));
  return own;
}

}  // namespace corr::math
