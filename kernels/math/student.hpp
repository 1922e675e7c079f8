#pragma once

#include "math/common.hpp"

namespace corr::math {

/// Gamma(a + 1/2) / Gamma(a). A difference of lgamma would lose digits for large a.
CORR_HOST_DEVICE double half_gamma_ratio(double a) {
  double factor = 1;
  while (a < 24) {
    factor *= a / (a + 0.5);
    a += 1;
  }
  const double t = 1 / (a * a);
  return factor * std::sqrt(a) * std::exp((-1.0 / 8 + t * (1.0 / 192 + t * (-1.0 / 640 + t * 17.0 / 14336))) / a);
}

/// The continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method.
CORR_HOST_DEVICE double beta_fraction(double a, double b, double x) {
  double c = 1;
  double d = 1 / (1 - (a + b) * x / (a + 1));
  double value = d;
  const auto step = [&](double numerator) {
    d = 1 / (1 + numerator * d);
    c = 1 + numerator / c;
    value *= c * d;
  };
  for (int turn = 1; turn < 1000; ++turn) {
    const double m = turn;
    step(m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)));
    step(-(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)));
    if (std::fabs(c * d - 1) < 1e-15) break;
  }
  return value;
}

/// ln(1 - r^2), accurate at both ends.
CORR_HOST_DEVICE double log_unexplained(double r) {
  return r * r < 0.5 ? std::log1p(-r * r) : std::log((1 - r) * (1 + r));
}

/// The two-sided test of a correlation by Student's t.
struct StudentTest {
  /// How many regressors, beyond a constant, were taken out of every variable. Each costs a degree of freedom.
  Index regressors = 0;

  [[nodiscard]] CORR_HOST_DEVICE double degrees_of_freedom(Index n) const {
    return static_cast<double>(n - 2 - regressors);
  }

  /// The incomplete beta function I(1 - r^2; degrees / 2, 1 / 2), or 1 if no degree of freedom is left.
  [[nodiscard]] CORR_HOST_DEVICE double p_value(double r, Index n) const {
    constexpr double root_pi = 1.7724538509055160273;
    const double a = degrees_of_freedom(n) / 2;
    if (std::isnan(r)) return not_a_number;
    if (a <= 0) return 1;
    if (std::fabs(r) >= 1) return 0;
    const double front = std::exp(a * log_unexplained(r)) * std::fabs(r) * half_gamma_ratio(a) / root_pi;
    if (r * r > 1.5 / (a + 2.5)) return front * beta_fraction(a, 0.5, (1 - r) * (1 + r)) / a;
    return 1 - 2 * front * beta_fraction(0.5, a, r * r);
  }

  /// A cheap and close lower bound on p_value: the normal deviate of t is at most sqrt(-degrees ln(1 - r^2)).
  [[nodiscard]] CORR_HOST_DEVICE double least_p_value(double r, Index n) const {
    constexpr double rounding_margin = 1 - 1e-9;
    const double a = degrees_of_freedom(n) / 2;
    return a <= 0 ? 1 : rounding_margin * std::erfc(std::sqrt(-a * log_unexplained(r)));
  }
};

}  // namespace corr::math
