#include <gtest/gtest.h>

#include "cpu/reducers/orderless_sum.hpp"
#include "math/sum_terms.hpp"
#include "support/samples.hpp"

namespace corr::testing {
namespace {

TEST(OrderlessSum, HasTheSameBitsInAnyOrderAndAtAnyScale) {
  Random random(1);
  for (const int scale : {-1060, -300, 0, 900}) {
    std::vector<double> terms(200);
    for (double& term : terms) term = std::ldexp(random.gaussian(), scale + static_cast<int>(random.below(110)));
    const auto total = [&] {
      cpu::OrderlessSum sum;
      for (const double term : terms) sum.add(term);
      return sum.value();
    };
    const double first = total();
    long double exact = 0;
    for (const double term : terms) exact += term;
    EXPECT_NEAR(first, static_cast<double>(exact), std::abs(first) * 1e-15);
    std::ranges::sort(terms, {}, [](double term) { return std::abs(term); });
    EXPECT_EQ(total(), first);
    std::ranges::reverse(terms);
    EXPECT_EQ(total(), first);
  }
}

TEST(SumTerms, FishersZIsAsGoodAsTheLibrarys) {
  const math::ValueMap library{.fisher_z = true};
  for (int step = -2000; step <= 2000; ++step) {
    const double r = std::tanh(step / 200.0);
    EXPECT_NEAR(math::branchless_fisher_z(r), library(r), 4e-15) << r;
    const auto narrow = static_cast<float>(r);
    EXPECT_NEAR(math::branchless_fisher_z(narrow), library(double{narrow}), 1e-6) << r;
  }
}

}  // namespace
}  // namespace corr::testing
