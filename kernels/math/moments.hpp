#pragma once

#include <cfloat>

#include "math/row_stats.hpp"
#include "math/sum.hpp"

namespace corr::math {

/// Sums of two rows' terms over the observations that they share.
struct PairSums {
  double n = 0;
  double a = 0;
  double b = 0;
  double aa = 0;
  double bb = 0;
  double ab = 0;
};

/// A correlation, and the two scaled standard deviations that turn it into a covariance.
struct PairValue {
  double r = not_a_number;
  double spread_a = 0;
  double spread_b = 0;
  double scale_a = 1;
  double scale_b = 1;
};

/// The covariance, or infinity if T cannot hold it to the promised accuracy: the caller reports that as an error.
template <class T>
CORR_HOST_DEVICE T covariance_of(const PairValue& pair) {
  if (std::isnan(pair.r)) return static_cast<T>(not_a_number);
  if (pair.spread_a == 0 || pair.spread_b == 0) return 0;
  const double spreads = pair.spread_a * pair.spread_b;
  const int exponent =
      pair.scale_a == 1 && pair.scale_b == 1 ? 0 : -std::ilogb(pair.scale_a) - std::ilogb(pair.scale_b);
  // On the host, ldexp is a call that costs more than the product of short rows.
  const auto unscaled = [exponent](double value) { return exponent == 0 ? value : std::ldexp(value, exponent); };
  if (unscaled(spreads) < (sizeof(T) == 4 ? FLT_MIN : DBL_MIN)) return static_cast<T>(infinity);
  return static_cast<T>(unscaled(pair.r * spreads));
}

/// The value that a result of type T holds for the pair. `same_row` marks the diagonal.
template <class T>
CORR_HOST_DEVICE T result_of(PairValue pair, Moment moment, bool same_row) {
  pair.r = same_row && !std::isnan(pair.r) ? 1 : clamp_correlation(pair.r);
  return moment == Moment::covariance ? covariance_of<T>(pair) : static_cast<T>(pair.r);
}

/// Whether the sums cancel or underflow too much for a result of type T, as they do where the overlap is constant or
/// far from a row's centre. Such a pair goes to exact_pair.
///
/// If centring leaves a share s of a side's squares, it magnifies the sums' relative error by 1 / s. Float64 sums of up
/// to 2,560 terms at a time are off by at most 2,560 * 2^-53 = 2.8e-13. The least shares keep that near 1e-12 for a
/// float64 result, and at 3e-7 for a float32 one, which leaves room for longer sums.
template <class T>
CORR_HOST_DEVICE bool is_doubtful(const PairSums& sums, Moment moment) {
  constexpr double least_square = 0x1p-900;
  constexpr double least_share = sizeof(T) == 4 ? 1e-6 : 0.25;
  if (sums.aa < least_square || sums.bb < least_square) return true;
  if (moment == Moment::cosine) return false;
  // Bicor does not centre again, so it only needs to notice a constant overlap.
  const double share = moment == Moment::bicor ? 1e-6 : least_share;
  return sums.aa - sums.a * sums.a / sums.n < share * sums.aa || sums.bb - sums.b * sums.b / sums.n < share * sums.bb;
}

CORR_HOST_DEVICE PairValue value_of(const PairSums& sums, Moment moment, double scale_a, double scale_b) {
  const double centre = moment == Moment::pearson || moment == Moment::covariance ? 1 / sums.n : 0;
  const double norm_a = std::sqrt(sums.aa - sums.a * sums.a * centre);
  const double norm_b = std::sqrt(sums.bb - sums.b * sums.b * centre);
  const double root = std::sqrt(sums.n - 1);
  return {(sums.ab - sums.a * sums.b * centre) / (norm_a * norm_b), norm_a / root, norm_b / root, scale_a, scale_b};
}

/// One pair from its original values, centred and scaled on the overlap itself, which must not be empty.
///
/// A Team is the threads that share the work: `for_each(count, f)` deals out indices, and `sum(x)` and `max(x)` give
/// every member the reduction.
template <class Team, class A, class B>
CORR_HOST_DEVICE PairValue exact_pair(const Team& team, Moment moment, A a, const Centring& own_a, B b,
                                      const Centring& own_b, Index columns) {
  const auto for_shared = [&](auto visit) {
    team.for_each(columns, [&](Index k) {
      if (std::isfinite(a[k]) && std::isfinite(b[k])) visit(double{a[k]}, double{b[k]});
    });
  };
  struct Side {
    double low = infinity;
    double high = -infinity;
    double largest = 0;
    Centring centring;
    Sum<true> sum;
    Sum<true> squares;
  };
  Side x;
  Side y;
  const auto term_a = [&](double value) { return moment == Moment::bicor ? own_a.term(value) : value; };
  const auto term_b = [&](double value) { return moment == Moment::bicor ? own_b.term(value) : value; };
  const auto widen = [](Side& side, double value, double term) {
    side.low = value < side.low ? value : side.low;
    side.high = value > side.high ? value : side.high;
    side.largest = std::fabs(term) > side.largest ? std::fabs(term) : side.largest;
  };
  double n = 0;
  for_shared([&](double u, double v) {
    widen(x, u, term_a(u));
    widen(y, v, term_b(v));
    ++n;
  });
  n = team.sum(n);
  const auto settle = [&](Side& side) {
    side.low = -team.max(-side.low);
    side.centring.scale = safe_scale(team.max(side.largest));
    return side.low == team.max(side.high);
  };
  const bool constant_x = settle(x);
  const bool constant_y = settle(y);
  if (moment != Moment::cosine && (constant_x || constant_y)) {
    return {moment == Moment::covariance && n > 1 ? 0 : not_a_number};
  }
  if (moment == Moment::pearson || moment == Moment::covariance) {
    x.centring.shift = x.low * x.centring.scale;
    y.centring.shift = y.low * y.centring.scale;
    Sum<true> above_x;
    Sum<true> above_y;
    for_shared([&](double u, double v) {
      above_x.add(x.centring.deviation(u));
      above_y.add(y.centring.deviation(v));
    });
    x.centring.shift += team.sum(above_x.total) / n;
    y.centring.shift += team.sum(above_y.total) / n;
  }
  Sum<true> products;
  for_shared([&](double u, double v) {
    const double du = x.centring.deviation(term_a(u));
    const double dv = y.centring.deviation(term_b(v));
    x.sum.add(du);
    y.sum.add(dv);
    x.squares.add(du * du);
    y.squares.add(dv * dv);
    products.add(du * dv);
  });
  const PairSums sums{n,
                      team.sum(x.sum.total),
                      team.sum(y.sum.total),
                      team.sum(x.squares.total),
                      team.sum(y.squares.total),
                      team.sum(products.total)};
  return value_of(sums, moment, x.centring.scale, y.centring.scale);
}

}  // namespace corr::math
