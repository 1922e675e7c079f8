#pragma once

#include "math/elementary.hpp"

// Student's p is the incomplete beta function I(a) = I_x(a, 1/2), with x = 1 - r^2 and a half the degrees of freedom.
// One formula of fixed length gives it for every r and a. It needs no table, so n may differ from pair to pair, and no
// branch, so it runs in vectors and keeps a warp together.
//
// With u = -ln x and T = a - 1/4, I(a) is the integral of e^(-T s) g(s) / sqrt(s) from u to infinity over the same from
// 0, where g(s) = sqrt((s / 2) / sinh(s / 2)). With g's Taylor polynomial in its place, that is erfc and a correction.
// The first term left out is under (s / 2 pi)^14, which is too large where s is: for small a, and for r near 1. So the
// expansion is taken at a + 8, and the exact I(a) = I(a + 1) + x^a |r| / (a B(a, 1/2)) leads back. Its share of the
// result then falls as x^8, and (u / 2 pi)^14 e^(-8 u) never passes 2e-14. Nothing cancels, however small p is.
namespace corr::math {

/// p as a function of r. Making one is about half the work of a p-value, so pairs with the same n should share it.
class StudentCurve {
 public:
  CORR_HOST_DEVICE explicit StudentCurve(double degrees) : a_(degrees / 2), t_(a_ + (steps - 0.25)) {
    constexpr double inverse_root_pi = 0.56418958354775628695;
    const double norm = expand_tail();
    const double denominator = multiply_out_steps();
    // The integral from 0 is B(a + steps, 1/2) itself, so no gamma function is needed. One division serves both parts.
    const double unit = inverse_root_pi / (norm * denominator);
    step_factor_ = std::sqrt(t_) * unit;
    correction_factor_ = denominator * unit;
  }

  /// 1 if there is no degree of freedom. The relative error is under 1e-12 until p underflows.
  CORR_HOST_DEVICE double operator()(double r) const {
    const double u = minus_log_unexplained(r);
    const double deviate = std::sqrt(t_ * u);
    const double stepped = std::fabs(r) * step_factor_ * horner(steps_, (1 - r) * (1 + r));
    const double expanded = scaled_erfc(deviate) + deviate * correction_factor_ * horner(correction_, u);
    const double p = exp_of_negative(a_ * u) * stepped + exp_of_negative(t_ * u) * expanded;
    const double inside = std::fabs(r) < 1 ? (p < 1 ? p : 1) : 0;
    const double tested = a_ > 0 ? inside : 1;
    return std::isnan(r) ? not_a_number : tested;
  }

 private:
  static constexpr int steps = 8;
  static constexpr int degree = 12;

  /// Finds the polynomial D and returns the number `norm` for which the integral above, from u on, is
  /// norm sqrt(pi / T) erfc(sqrt(T u)) + e^(-T u) sqrt(u) D(u). Differentiating both sides ties D's coefficients to
  /// g's, which are 0 for odd powers: T d[m - 1] = g[m] + (m + 1/2) d[m].
  CORR_HOST_DEVICE double expand_tail() {
    const double inverse = 1 / t_;
    double d = 0;
    const auto take_power = [&](int m, double g) {
      correction_[m - 1] = (g + (m + 0.5) * d) * inverse;
      correction_[m - 2] = d = (m - 0.5) * inverse * correction_[m - 1];
    };
    take_power(12, 66643.0 / 761775532277760);
    take_power(10, -79.0 / 20761804800);
    take_power(8, 1261.0 / 7431782400);
    take_power(6, -61.0 / 7741440);
    take_power(4, 1.0 / 2560);
    take_power(2, -1.0 / 48);
    return 1 + d / 2;
  }

  /// Step j adds x^(a + j) |r| / ((a + j) B(a + j, 1/2)), and that coefficient is (a + j + 1) / (a + j + 1/2) times the
  /// next. Finds them in units of 1 / B(a + steps, 1/2), over a common denominator, which it returns: a division costs
  /// as much as ten multiplications.
  CORR_HOST_DEVICE double multiply_out_steps() {
    double earlier = 1;
    CORR_UNROLL
    for (int j = 0; j < steps; ++j) {
      steps_[j] = earlier;
      earlier *= a_ + (j + 0.5);
    }
    double later = 1;
    CORR_UNROLL
    for (int j = steps - 2; j >= 0; --j) {
      later *= a_ + (j + 1);
      steps_[j] *= later;
    }
    return earlier;
  }

  template <int Count>
  CORR_HOST_DEVICE static double horner(const double (&coefficients)[Count], double x) {
    double sum = coefficients[Count - 1];
    CORR_UNROLL
    for (int k = Count - 2; k >= 0; --k) sum = sum * x + coefficients[k];
    return sum;
  }

  /// Plain arrays, because device code cannot index a std::array.
  double steps_[steps]{};
  double correction_[degree]{};
  double a_;
  double t_;
  double step_factor_ = 0;
  double correction_factor_ = 0;
};

/// The two-sided test of a correlation by Student's t.
struct StudentTest {
  /// How many regressors, beyond a constant, were taken out of every variable. Each costs a degree of freedom.
  Index regressors = 0;

  [[nodiscard]] CORR_HOST_DEVICE double degrees_of_freedom(double n) const {
    return n - static_cast<double>(2 + regressors);
  }

  [[nodiscard]] CORR_HOST_DEVICE StudentCurve curve(double n) const { return StudentCurve(degrees_of_freedom(n)); }
  [[nodiscard]] CORR_HOST_DEVICE double p_value(double r, double n) const { return curve(n)(r); }

  /// A cheap and close lower bound on p_value: the normal deviate of t is at most sqrt(-degrees ln(1 - r^2)).
  [[nodiscard]] CORR_HOST_DEVICE double least_p_value(double r, double n) const {
    constexpr double rounding_margin = 1 - 1e-9;
    const double a = degrees_of_freedom(n) / 2;
    if (a <= 0) return 1;
    if (!(std::fabs(r) < 1)) return std::isnan(r) ? not_a_number : 0;
    const double z = a * minus_log_unexplained(r);
    return exp_of_negative(z) * (rounding_margin * scaled_erfc(std::sqrt(z)));
  }
};

}  // namespace corr::math
