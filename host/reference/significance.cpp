#include "reference/significance.hpp"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <cmath>
#include <numeric>

namespace corr::reference {
namespace {

/// What two float64 evaluations of a p-value may differ by. Near underflow there are no digits to compare.
constexpr double relative_slack = 1e-8;
constexpr double absolute_slack = 1e-300;

double student_p_value(double r, double degrees) {
  constexpr boost::math::policies::policy<boost::math::policies::promote_double<false>> in_double;
  return r * r < 0.5 ? boost::math::ibetac(0.5, degrees / 2, r * r, in_double)
                     : boost::math::ibeta(degrees / 2, 0.5, (1 - r) * (1 + r), in_double);
}

double normal_p_value(double deviate) { return std::erfc(std::abs(deviate) / std::sqrt(2.0)); }

Pair strengthened(Pair pair, double by) {
  pair.r = std::clamp(std::abs(pair.r) + by, 0.0, 1.0);
  return pair;
}

}  // namespace

double p_value(Method method, const Pair& pair) {
  if (std::isnan(pair.r) || method == Method::cosine || method == Method::covariance) return undefined;
  if (pair.n <= pair.degrees_lost) return 1;
  return method == Method::kendall ? normal_p_value(pair.deviate)
                                   : student_p_value(pair.r, static_cast<double>(pair.n - pair.degrees_lost));
}

std::vector<double> q_values(const std::vector<double>& p) {
  std::vector<Index> ascending(p.size());
  std::iota(ascending.begin(), ascending.end(), 0);
  std::sort(ascending.begin(), ascending.end(), [&](Index a, Index b) { return p[a] < p[b]; });
  std::vector<double> q(p.size());
  double least = 1;
  for (Index rank = std::ssize(p); rank > 0; --rank) {
    const Index test = ascending[rank - 1];
    least = std::min(least, p[test] * static_cast<double>(p.size()) / static_cast<double>(rank));
    q[test] = least;
  }
  return q;
}

Interval p_value_bounds(Method method, const Pair& pair, double tolerance) {
  const double low = p_value(method, strengthened(pair, tolerance));
  const double high = tolerance == 0 ? low : p_value(method, strengthened(pair, -tolerance));
  return {std::max(low * (1 - relative_slack) - absolute_slack, 0.0),
          std::min(high * (1 + relative_slack) + absolute_slack, 1.0)};
}

bool is_clearly_insignificant(Method method, const Pair& pair, double tolerance, double level) {
  // Student's t has heavier tails than the normal distribution.
  const double r = strengthened(pair, tolerance).r;
  const double t = r * std::sqrt(static_cast<double>(pair.n - pair.degrees_lost) / ((1 - r) * (1 + r)));
  return normal_p_value(method == Method::kendall ? pair.deviate : t) * (1 - relative_slack) > level;
}

}  // namespace corr::reference
