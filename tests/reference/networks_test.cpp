#include <gmock/gmock.h>

#include "support/request.hpp"
#include "support/samples.hpp"

// The validators must notice a result that was made with slightly other criteria than it claims.
namespace corr::testing {
namespace {

using ::testing::HasSubstr;

std::string verdict(const Selection& made_with, const Selection& claimed) {
  const auto x = make_sample(Kind::grouped, 40, 25);
  Engine engine;
  Answer answer = ask(engine, {.x = x, .options = {.device = Device::cpu}, .selection = made_with});
  const Request request{.x = x, .selection = claimed};
  return validate(request, answer, full_validation(request)).summary;
}

TEST(ValidateNetworks, EdgesOfOtherCriteriaFail) {
  EXPECT_THAT(verdict({.density = 0.1}, {.density = 0.1}), HasSubstr("passed"));
  EXPECT_THAT(verdict({.density = 0.1}, {.density = 0.102}), HasSubstr("missing"));
  EXPECT_THAT(verdict({.density = 0.102}, {.density = 0.1}), HasSubstr("not among the 78 strongest"));
  EXPECT_THAT(verdict({.top_k = 3, .density = 0.05}, {.top_k = 3, .density = 0.3}), HasSubstr("missing"));
  EXPECT_THAT(verdict({.sign = Sign::positive, .density = 0.1}, {.density = 0.1}), HasSubstr("missing"));
  EXPECT_THAT(verdict({.max_p = 0.01}, {.max_p = 0.005}), HasSubstr("p is too large"));
  EXPECT_THAT(verdict({.max_p = 0.005}, {.max_p = 0.01}), HasSubstr("missing"));
  EXPECT_THAT(verdict({.within = Within{6}}, {.within = Within{5}}), HasSubstr("too far apart"));
  EXPECT_THAT(verdict({.within = Within{5}}, {.within = Within{6}}), HasSubstr("missing"));
  EXPECT_THAT(verdict({.top_k = 39, .sign = Sign::positive}, {.top_k = 39, .sign = Sign::signed_r}),
              HasSubstr("missing"));
}

TEST(ValidateNetworks, EachWrongSummaryFailsByName) {
  const auto x = make_sample<double>(Kind::grouped, 40, 25);
  const Selection selection{
      .threshold = 0.4, .summary = {Summary::degree, Summary::strength, Summary::mean, Summary::mean_z, Summary::rms}};
  Matrix<double> summary;
  Engine().run(
      {.input = Input(x), .options = {.device = Device::cpu}, .selection = selection, .memory = {.summary = &summary}});
  const ReferenceJob job({.x = x, .selection = selection});
  EXPECT_TRUE(reference::validate_summary(job, {}, summary.view()).passed);
  for (Index column = 0; column < summary.columns(); ++column) {
    const double right = std::exchange(summary(17, column), summary(17, column) + 1e-9);
    EXPECT_THAT(reference::validate_summary(job, {}, summary.view()).summary,
                HasSubstr(fmt::format("failed: the {} of variable 17", name_of(selection.summary[column]))));
    summary(17, column) = right;
  }
}

}  // namespace
}  // namespace corr::testing
