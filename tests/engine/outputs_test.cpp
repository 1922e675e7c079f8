#include <gmock/gmock.h>

#include "engine/engine_test.hpp"

namespace corr::testing {
namespace {

TEST_P(EngineTest, TheSameCallGivesTheSameBytes) {
  const auto x = make_sample(Kind::heavy_tailed, 530, 90, Gaps::few_rows);
  for (const Method method : all_methods) {
    for (const auto& selection : {std::optional<Selection>{}, std::optional(Selection{.top_k = 4})}) {
      const Request request{.x = x, .options = {method}, .selection = selection};
      EXPECT_TRUE(answer(request) == answer(request)) << describe(request);
    }
  }
}

TEST_P(EngineTest, UpperAndFisherZ) {
  for (const Method method : all_methods) {
    for (const Precision precision : both_precisions) {
      const Options options{.method = method, .precision = precision, .fisher_z = method != Method::covariance};
      check({mixed_for(method), 27, 30, Gaps::few_rows}, {.options = options, .tested = true});
      check({Kind::near_one, 9, 30, Gaps::none, precision, 5}, {.options = options});
      for (const Index rows : {2, 3, 45}) {
        check({Kind::grouped, rows, 20, Gaps::few_rows}, {.options = options, .tested = true, .upper = true});
      }
    }
  }
}

TEST_P(EngineTest, MinOverlap) {
  for (const Method method : all_methods) {
    for (const Index least : {2, 3, 9, 20, 21}) {
      const Request request{.options = {.method = method, .min_overlap = least}, .tested = true};
      check({Kind::grouped, 18, 20, Gaps::stretches}, request);
      check({Kind::grouped, 5, 20}, request);
    }
  }
}

TEST_P(EngineTest, TwoObservationsMakeACorrelationButNoEdge) {
  const Sample<double> x{2, 3, {1, 2, gap, 5, 3, 4}};
  const TestResult<double> result = engine().test(x.view(), aimed());
  EXPECT_NEAR(result.r(0, 1), -1, 1e-12);
  EXPECT_EQ(result.n(0, 1), 2);
  EXPECT_EQ(result.p(0, 1), 1);
  EXPECT_EQ(engine().select(x, {.top_k = 1}, aimed()).size(), 0);
  EXPECT_EQ(engine().select(x, {.top_k = 1}, aimed({.min_overlap = 2})).size(), 2);
}

TEST_P(EngineTest, PValuesFarIntoTheTail) {
  for (const Index columns : {3, 4, 5, 26, 49, 300, 3000, 40'000}) {
    for (const Kind kind : {Kind::gaussian, Kind::grouped, Kind::near_one}) {
      const Index rows = columns < 1000 ? 20 : 4;
      check({kind, rows, columns}, {.tested = true});
      check({kind, rows, columns}, {.options = {.precision = Precision::f64}, .tested = true});
    }
    if (columns <= 3000) check({Kind::sparse, 8, columns}, {.options = {Method::kendall}, .tested = true});
  }
}

TEST_P(EngineTest, OutputsWithAnyStridesLeaveTheRestAlone) {
  const auto x = make_sample(Kind::grouped, 140, 20, Gaps::few_rows);
  const auto y = make_sample(Kind::grouped, 37, 20, Gaps::none, 2);
  constexpr float untouched = 9;
  for (const std::optional<Input>& partners : {std::optional<Input>{}, std::optional<Input>(y)}) {
    const Request request{.x = x, .y = partners};
    const Index width = partners.value_or(x).rows;
    for (const auto& [row_stride, column_stride] : {std::pair<Index, Index>{width + 3, 1}, {1, 141}, {2 * width, 2}}) {
      std::vector<float> memory(x.rows * row_stride + width * column_stride, untouched);
      const MatrixView<float> out{memory.data() + 1, x.rows, width, row_stride, column_stride};
      partners ? engine().correlate_into(out, x, *partners, aimed()) : engine().correlate_into(out, x, aimed());
      Answer packed(request);
      for (Index cell = 0; cell < x.rows * width; ++cell) packed.r32[cell] = out(cell / width, cell % width);
      expect(is_right(request, packed));
      EXPECT_EQ(std::count(memory.begin(), memory.end(), untouched), std::ssize(memory) - x.rows * width);
    }
  }
}

TEST_P(EngineTest, CovarianceThatItsTypeCannotHoldIsAnError) {
  for (const Gaps gaps : {Gaps::none, Gaps::scattered}) {
    for (const Kind kind : {Kind::huge, Kind::tiny}) {
      const auto narrow = make_sample<float>(kind, 4, 30, gaps);
      const auto wide = make_sample<double>(kind, 4, 30, gaps);
      const Options at_f32{.method = Method::covariance, .precision = Precision::f32};
      const Options at_f64{.method = Method::covariance, .precision = Precision::f64};
      EXPECT_THAT(
          [&] { answer({.x = narrow, .options = at_f32}); },
          ::testing::ThrowsMessage<InputError>(::testing::StartsWith("x: a covariance is too large or too small")));
      EXPECT_THROW(answer({.x = narrow, .options = at_f32, .selection = Selection{.top_k = 1}}), Error);
      EXPECT_THROW(answer({.x = wide, .options = at_f64}), Error);
      check({.x = narrow, .options = at_f64});
    }
  }
}

TEST_P(EngineTest, CovarianceOfAHugeRowWithATinyOne) {
  for (const Gaps gaps : {Gaps::none, Gaps::scattered}) {
    const auto huge = make_sample<double>(Kind::huge, 3, 30, gaps);
    const auto tiny = make_sample<double>(Kind::tiny, 4, 30, gaps);
    for (const Precision precision : both_precisions) {
      check({.x = huge, .y = tiny, .options = {.method = Method::covariance, .precision = precision}});
    }
  }
}

}  // namespace
}  // namespace corr::testing
