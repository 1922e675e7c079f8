#include "math/student.hpp"

#include <gtest/gtest.h>

#include <boost/math/special_functions/beta.hpp>
#include <vector>

namespace corr::math {
namespace {

/// Correlations whose -ln(1 - r^2) grows geometrically, from far below the spread of noise to the last double before 1.
std::vector<double> strengths() {
  std::vector<double> all(330);
  for (int step = 0; step < 330; ++step) all[step] = std::sqrt(-std::expm1(-36 * std::pow(0.9, step)));
  return all;
}

/// In long double, because in double it has larger errors than what it judges.
double incomplete_beta(long double r, Index n) {
  const long double a = static_cast<long double>(n - 2) / 2;
  return static_cast<double>(r < 0.7 ? boost::math::ibetac(0.5L, a, r * r)
                                     : boost::math::ibeta(a, 0.5L, (1 - r) * (1 + r)));
}

TEST(Student, MatchesTheIncompleteBetaFunctionForEveryLengthAndFarIntoTheTail) {
  for (Index n = 3; n < 2'000'000; n += 1 + n / 4) {
    for (const double r : strengths()) {
      const double expected = incomplete_beta(r, n);
      const double p = StudentTest{}.p_value(-r, static_cast<double>(n));
      ASSERT_NEAR(p, expected, 1e-12 * expected + 1e-300) << "r = " << r << ", n = " << n;
      ASSERT_LE(StudentTest{}.least_p_value(r, static_cast<double>(n)), p) << "r = " << r << ", n = " << n;
    }
  }
}

TEST(Student, IsExactAtItsEnds) {
  const StudentTest student{.regressors = 3};
  for (const double n : {6.0, 1e3, 2e9}) {
    EXPECT_EQ(student.p_value(0, n), 1);
    EXPECT_EQ(student.p_value(-1, n), 0);
    EXPECT_EQ(student.least_p_value(1, n), 0);
    EXPECT_TRUE(std::isnan(student.p_value(not_a_number, n)));
  }
  EXPECT_EQ(student.p_value(0.5, 2e9), 0);
  for (const double n : {0, 2, 5}) EXPECT_EQ(student.p_value(1, n), 1);
  EXPECT_EQ(StudentTest{.regressors = 100}.p_value(0.5, 20), 1);
}

}  // namespace
}  // namespace corr::math
