#pragma once

#include "math/moments.hpp"
#include "math/own_values.hpp"

// The moment methods with weighted observations. A unit row holds each deviation times the root of its weight, so that
// the dense product is the weighted one.
namespace corr::math {

/// The sums of the weights, and of their squares, over the observations that a pair shares.
struct OverlapWeights {
  double total = 0;
  double squares = 0;

  /// What a covariance divides by.
  [[nodiscard]] CORR_HOST_DEVICE double divisor() const { return total - squares / total; }
  /// Whether sums with the weights as they are neither underflow, nor cancel in the divisor.
  [[nodiscard]] CORR_HOST_DEVICE bool suit(Moment moment) const {
    return total > 0x1p-150 && (moment != Moment::covariance || divisor() > 0.1 * total);
  }
};

/// As value_of, for weighted sums in which `n` is the total weight.
CORR_HOST_DEVICE PairValue weighted_value_of(const PairSums& sums, double divisor, Moment moment, double scale_a,
                                             double scale_b) {
  const double centre = moment == Moment::cosine ? 0 : 1 / sums.n;
  const double norm_a = std::sqrt(sums.aa - sums.a * centre * sums.a);
  const double norm_b = std::sqrt(sums.bb - sums.b * centre * sums.b);
  const double root = moment == Moment::covariance ? std::sqrt(divisor) : 1;
  return {(sums.ab - sums.a * centre * sums.b) / (norm_a * norm_b), norm_a / root, norm_b / root, scale_a, scale_b};
}

/// A row with its partner's gaps as well as its own.
template <class Row, class Partner>
struct SharedValues {
  Row row;
  Partner partner;

  CORR_HOST_DEVICE double operator[](Index k) const {
    const double value = row[k];
    return is_value(partner[k]) ? value : not_a_number;
  }
};

/// One pair from its original values, with the weights scaled to its own overlap, however old that is. The team is that
/// of own_values.hpp.
template <class Team, class A, class B>
CORR_HOST_DEVICE PairValue exact_weighted_pair(const Team& team, Moment moment, A a, B b, Weights weights,
                                               Index columns) {
  const bool centred = moment != Moment::cosine;
  const OwnValues x = measure_own(team, SharedValues<A, B>{a, b}, columns, weights, centred);
  const OwnValues y = measure_own(team, SharedValues<B, A>{b, a}, columns, weights, centred);
  if (x.stats.norm == 0 || y.stats.norm == 0) {
    return {moment == Moment::covariance && x.stats.present > 1 ? 0 : not_a_number};
  }
  const auto sum = [&](auto term) {
    return team.total(columns, [=, top = x.top](Index k) {
      const double weighted = term(k, weights.among(k, top));
      return is_value(a[k]) && is_value(b[k]) ? weighted : 0;
    });
  };
  const double product = sum([=, of_a = x.stats.centring, of_b = y.stats.centring](Index k, double weight) {
    return weight * of_a.deviation(a[k]) * of_b.deviation(b[k]);
  });
  double root = 1;
  if (moment == Moment::covariance) {
    // The divisor is the sum of w (W - w) / W. Only for the heaviest can W - w cancel, so that is summed instead.
    const double others =
        sum([=, heaviest = x.heaviest](Index k, double weight) { return k == heaviest ? 0 : weight; });
    root = std::sqrt(sum([=, heaviest = x.heaviest, total = x.weight](Index k, double weight) {
      return weight / total * (k == heaviest ? others : total - weight);
    }));
  }
  return {product / x.stats.norm / y.stats.norm, x.stats.norm / root, y.stats.norm / root, x.stats.centring.scale,
          y.stats.centring.scale};
}

/// A unit row's value at an observation whose weight has this root. Far too small to matter, it is 0, since products
/// that underflow are slow on CPUs.
CORR_HOST_DEVICE double weighted_unit(double deviation, double root, double factor, bool f64) {
  const double unit = deviation * root * factor;
  return std::fabs(unit) < (f64 ? 0x1p-500 : 0x1p-62) ? 0 : unit;
}

}  // namespace corr::math
