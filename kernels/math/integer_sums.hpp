#pragma once

#include "math/moments.hpp"

// From the exact sums of two rows of small integers to their Pearson correlation, covariance or cosine.
namespace corr::math {

/// a * b - c * d to within an ulp or two however much cancels, and exactly 0 if the two are equal (Kahan's method).
CORR_HOST_DEVICE double difference_of_products(double a, double b, double c, double d) {
  const double rounded = c * d;
  return std::fma(a, b, -rounded) + std::fma(-c, d, rounded);
}

/// One row's sums over n observations. They stay below 2^53, so float64 holds them exactly.
struct IntegerRowSums {
  double values;
  double squares;
  /// What was subtracted from each value before it was summed.
  double offset;

  /// The sum of the squares as it would be without the offset.
  [[nodiscard]] CORR_HOST_DEVICE double own_squares(double n) const {
    return squares + offset * (2 * values + n * offset);
  }
  /// n times the sum of the squared deviations from the mean.
  [[nodiscard]] CORR_HOST_DEVICE double scatter(double n) const {
    return difference_of_products(n, squares, values, values);
  }
};

/// `products` is the sum over the n shared observations, of the values less their offsets.
CORR_HOST_DEVICE PairValue integer_pair(double n, const IntegerRowSums& a, const IntegerRowSums& b, double products,
                                        Moment moment) {
  if (moment == Moment::cosine) {
    products += b.offset * a.values + a.offset * b.values + n * a.offset * b.offset;
    return {products / std::sqrt(a.own_squares(n) * b.own_squares(n))};
  }
  const double scatter_a = a.scatter(n);
  const double scatter_b = b.scatter(n);
  const double r = difference_of_products(n, products, a.values, b.values) / std::sqrt(scatter_a * scatter_b);
  if (moment == Moment::pearson) return {r};
  if (n < 2) return {};
  const double pairs = n * (n - 1);
  return {scatter_a == 0 || scatter_b == 0 ? 0 : r, std::sqrt(scatter_a / pairs), std::sqrt(scatter_b / pairs)};
}

}  // namespace corr::math
