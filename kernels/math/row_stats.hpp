#pragma once

#include "math/common.hpp"

namespace corr::math {

/// The methods that are a normalized product of one value per observation. Spearman is Pearson on ranks.
enum class Moment { pearson, covariance, cosine, bicor };

/// A power of two that keeps the squares of values up to `largest`, and of their differences, within float64.
CORR_HOST_DEVICE double safe_scale(double largest) {
  return largest > 0x1p400 ? 0x1p-624 : largest < 0x1p-400 ? 0x1p700 : 1;
}

/// How a row's values become the terms of its products.
struct Centring {
  double scale = 1;
  /// The centre is shift + residual, in two parts because one double cannot hold it under a large offset.
  double shift = 0;
  double residual = 0;
  /// Bicor's 9 MAD, at which the weight reaches 0. Without weights it is 0.
  double cutoff = 0;
  /// With a limit on outliers the two sides have cutoffs of their own, and `cutoff` is the farther. This is its ratio
  /// to the nearer, with the sign of the nearer's side. Otherwise it is 0.
  double lean = 0;

  [[nodiscard]] CORR_HOST_DEVICE double deviation(double value) const { return (value * scale - shift) - residual; }

  [[nodiscard]] CORR_HOST_DEVICE double term(double value) const {
    if (cutoff == 0) return deviation(value);
    const double u = deviation(value) / cutoff;
    const double to_cutoff = u * lean > std::fabs(u) ? u * lean : u;
    const double weight = (1 - to_cutoff) * (1 + to_cutoff);
    return weight > 0 ? u * weight * weight : 0;
  }
};

struct RowStats {
  Centring centring;
  /// The root of the sum of the squared terms.
  double norm = 0;
  std::int32_t present = 0;
  /// Smallest equals largest.
  bool constant = false;

  /// For covariance: the standard deviation, times centring.scale.
  [[nodiscard]] CORR_HOST_DEVICE double spread() const { return norm / std::sqrt(present - 1.0); }
};

/// What turns a row's terms into a unit vector for the dense product. It is NaN for a row whose pairs are NaN or need
/// the path for gaps, which the product then spreads to exactly those pairs.
CORR_HOST_DEVICE double unit_factor(const RowStats& row, Moment moment, Index columns, Index min_overlap) {
  if (row.present < columns || row.present < min_overlap) return not_a_number;
  if (moment == Moment::covariance && row.present < 2) return not_a_number;
  if (row.norm == 0) return moment == Moment::covariance ? 0 : not_a_number;
  return 1 / row.norm;
}

/// Moves each side's cutoff out to twice the deviation of that side's quantile, if that lies farther.
template <class T>
CORR_HOST_DEVICE void limit_outliers(Centring& centring, const T* sorted, Index count, double share) {
  const double place = share * static_cast<double>(count - 1);
  const auto outer = static_cast<Index>(place);
  const auto quantile = [&](Index from, Index towards) {
    const double start = centring.deviation(sorted[from]);
    return start + (place - static_cast<double>(outer)) * (centring.deviation(sorted[towards]) - start);
  };
  const double below = std::fmax(centring.cutoff, -2 * quantile(outer, outer + 1));
  const double above = std::fmax(centring.cutoff, 2 * quantile(count - 1 - outer, count - 2 - outer));
  centring.cutoff = std::fmax(below, above);
  centring.lean = below < above ? -above / below : below / above;
}

/// Centres ascending values on their median, with bicor's weights. The cutoff is 0 if the MAD is.
template <class T>
CORR_HOST_DEVICE Centring biweight_centring(const T* sorted, Index count, double max_outliers = 1) {
  Centring centring;
  // Only ratios of deviations are squared, so the scale need not suit an outlier, which would flush the rest to 0.
  const double largest = std::fmax(std::fabs(double{sorted[0]}), std::fabs(double{sorted[count - 1]}));
  centring.scale = largest > 0x1p1000 ? 0x1p-24 : largest < 0x1p300 ? 0x1p600 : 1;
  centring.shift = sorted[(count - 1) / 2] * centring.scale;
  centring.residual = (sorted[count / 2] * centring.scale - centring.shift) / 2;
  // The `size` values nearest to the median are a run of the sorted row: bisect for its start.
  const auto widest_of_nearest = [&](Index size) {
    Index low = 0;
    for (Index high = count - size; low < high;) {
      const Index middle = (low + high) / 2;
      if (-centring.deviation(sorted[middle]) > centring.deviation(sorted[middle + size])) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return std::fmax(std::fabs(centring.deviation(sorted[low])), std::fabs(centring.deviation(sorted[low + size - 1])));
  };
  centring.cutoff = 4.5 * (widest_of_nearest((count + 1) / 2) + widest_of_nearest(count / 2 + 1));
  if (centring.cutoff > 0 && max_outliers < 0.5) limit_outliers(centring, sorted, count, max_outliers);
  return centring;
}

}  // namespace corr::math
