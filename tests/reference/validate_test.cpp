#include <gmock/gmock.h>

#include "reference/reference.hpp"
#include "support/request.hpp"
#include "support/samples.hpp"

namespace corr::testing {
namespace {

using reference::Effort;
using ::testing::HasSubstr;
using Corruption = std::function<void(Answer&)>;

/// What a flawless engine would return.
Answer right_answer(const Request& request) {
  Answer answer(request);
  const ReferenceJob job(request);
  if (request.selection) {
    answer.edges = reference::select(job);
    return answer;
  }
  const TestResult<double> exact = reference::correlate(job);
  for (Index i = 0, cell = 0; i < exact.r.rows(); ++i) {
    for (Index j = request.upper ? i + 1 : 0; j < exact.r.columns(); ++j, ++cell) {
      if (!answer.r32.empty()) answer.r32[cell] = static_cast<float>(exact.r(i, j));
      if (!answer.r64.empty()) answer.r64[cell] = exact.r(i, j);
      if (!answer.n.empty()) answer.n[cell] = exact.n(i, j);
      if (!answer.p.empty()) answer.p[cell] = exact.p(i, j);
    }
  }
  return answer;
}

/// The summary for a corrupted answer, after checking that the clean one passes, with much memory and with none.
std::string verdict(const Request& request, const Corruption& corrupt, Coverage coverage = Coverage::full) {
  Answer answer = right_answer(request);
  const Effort roomy{coverage, 3};
  const Effort cramped{coverage, 3, request.x.rows < 100 ? 1 : 4 * mib};
  for (const Effort& effort : {roomy, cramped}) {
    const Validation clean = validate(request, answer, effort);
    EXPECT_TRUE(clean.passed) << describe(request) << ": " << clean.summary;
  }
  corrupt(answer);
  EXPECT_FALSE(validate(request, answer, cramped).passed) << describe(request);
  const Validation outcome = validate(request, answer, roomy);
  EXPECT_FALSE(outcome.passed) << describe(request);
  EXPECT_TRUE(std::isfinite(outcome.max_error));
  return outcome.summary;
}

class Validate : public ::testing::Test {
 protected:
  static constexpr Index rows = 20;
  static Index cell(Index i, Index j) { return i * rows + j; }
  /// Changes (2, 7) and its mirror image.
  template <class T>
  static Corruption change(std::vector<T> Answer::*matrix, double by) {
    return [=](Answer& answer) { (answer.*matrix)[cell(7, 2)] = (answer.*matrix)[cell(2, 7)] += static_cast<T>(by); };
  }
  static Corruption drop_edge(Index index) {
    return [=](Answer& answer) { answer.edges.erase(answer.edges.begin() + index); };
  }

  Validate() { std::fill_n(&x_(19, 0), x_.columns, 3); }

  Sample<double> x_ = make_sample<double>(Kind::grouped, rows, 30, Gaps::few_rows);
  Sample<double> y_ = make_sample<double>(Kind::grouped, 9, 30, Gaps::none, 2);
};

TEST_F(Validate, CatchesAnErrorJustPastThePromiseForEveryMethodAndRule) {
  for (const Method method : all_methods) {
    for (const Missing missing : {Missing::pairwise, Missing::complete, Missing::propagate}) {
      EXPECT_THAT(verdict({.x = x_, .options = {method, missing}}, change(&Answer::r32, 8e-5)), HasSubstr("(2, 7)"));
      EXPECT_THAT(verdict({.x = x_, .options = {method, missing, {}, Precision::f64}}, change(&Answer::r64, -2e-12)),
                  HasSubstr("(2, 7)"));
    }
  }
}

TEST_F(Validate, ReportsAnErrorWithinThePromise) {
  Answer answer = right_answer({.x = x_});
  change(&Answer::r32, 4e-5)(answer);
  const Validation outcome = validate({.x = x_}, answer, {});
  EXPECT_TRUE(outcome.passed);
  EXPECT_NEAR(outcome.max_error, 4e-5, 1e-7);
  EXPECT_EQ(outcome.pairs, rows * rows);
  EXPECT_THAT(outcome.summary, HasSubstr("(2, 7)"));
}

TEST_F(Validate, CatchesWrongNaNsRangeDiagonalAndSymmetry) {
  const auto set = [](Index i, Index j, double value) {
    return [=](Answer& answer) { answer.r32[cell(i, j)] = answer.r32[cell(j, i)] = static_cast<float>(value); };
  };
  EXPECT_THAT(verdict({.x = x_}, set(3, 4, gap)), HasSubstr("(3, 4) is nan"));
  EXPECT_THAT(verdict({.x = x_}, set(3, 4, INFINITY)), HasSubstr("(3, 4) is inf"));
  EXPECT_THAT(verdict({.x = x_}, set(3, 19, 0)), HasSubstr("should be nan"));
  EXPECT_THAT(verdict({.x = x_}, set(5, 5, 1.0000001)), HasSubstr("out of range"));
  EXPECT_THAT(verdict({.x = x_}, set(5, 5, 0.9999999)), HasSubstr("diagonal"));
  EXPECT_THAT(verdict({.x = x_}, [](Answer& answer) { answer.r32[cell(11, 4)] += 1e-7F; }),
              HasSubstr("(4, 11) differs from its mirror image"));
}

TEST_F(Validate, CatchesWrongCountsAndPValues) {
  for (const Method method : {Method::pearson, Method::kendall}) {
    const Request request{.x = x_, .options = {.method = method, .precision = Precision::f64}, .tested = true};
    EXPECT_THAT(verdict(request, change(&Answer::n, -1)), HasSubstr("(2, 7) has n = 29"));
    EXPECT_THAT(verdict(request, [](Answer& answer) { answer.p[cell(2, 7)] *= 1.000001; }), HasSubstr("(2, 7) has p"));
    EXPECT_THAT(verdict(request, [](Answer& answer) { answer.p[cell(2, 19)] = 1; }), HasSubstr("(2, 19) has p"));
  }
}

TEST_F(Validate, KnowsUpperFisherZAndTwoInputs) {
  const auto spoil = [](Index index) { return [=](Answer& answer) { answer.r32[index] += 0.01F; }; };
  EXPECT_THAT(verdict({.x = x_, .upper = true}, spoil(19 + 18 + 4)), HasSubstr("(2, 7)"));
  EXPECT_THAT(verdict({.x = x_, .y = y_}, spoil(13 * 9 + 8)), HasSubstr("(13, 8)"));
  const Request fisher{.x = x_, .options = {.fisher_z = true}, .tested = true};
  EXPECT_THAT(verdict(fisher, change(&Answer::r32, 0.01)), HasSubstr("(2, 7)"));
  EXPECT_THAT(verdict(fisher, spoil(0)), HasSubstr("out of range"));
  EXPECT_THAT(verdict(fisher, [](Answer& answer) { answer.p[cell(2, 7)] *= 2; }), HasSubstr("(2, 7) has p"));
  EXPECT_THAT(verdict({.x = x_, .upper = true}, [](Answer& answer) { --answer.columns; }), HasSubstr("1 x 190"));
}

TEST_F(Validate, CovarianceIsJudgedAgainstItsStandardDeviations) {
  for (Index k = 0; k < x_.columns; ++k) {
    x_(2, k) *= 1e-9;
    x_(3, k) *= 1e9;
  }
  const Request request{.x = x_, .options = {Method::covariance}};
  EXPECT_THAT(verdict(request, change(&Answer::r32, 1e-12)), HasSubstr("(2, 7)"));
  EXPECT_THAT(verdict(request, [](Answer& answer) { answer.r32[cell(19, 19)] = 1e-30F; }), HasSubstr("(19, 19)"));
}

TEST_F(Validate, TakesBandsAndMissesNone) {
  const Request request{.x = x_};
  Answer answer = right_answer(request);
  const auto outcome_of = [&](const std::vector<Range>& bands) {
    const ReferenceJob job(request);
    reference::MatrixValidator validator(job, {});
    for (const Range& band : bands) {
      validator.write({.rows = band,
                       .columns = {0, rows},
                       .r = MatrixView<const float>{&answer.r32[cell(band.begin, 0)], band.size(), rows}});
    }
    return validator.finish();
  };
  EXPECT_TRUE(outcome_of({{0, 7}, {7, 8}, {8, 20}}).passed);
  EXPECT_THAT(outcome_of({{0, 7}}).summary, HasSubstr("never delivered"));
  EXPECT_FALSE(outcome_of({{0, 7}, {0, 7}, {7, 20}}).passed);
  change(&Answer::r32, 0.1)(answer);
  EXPECT_THAT(outcome_of({{0, 7}, {7, 20}}).summary, HasSubstr("(2, 7)"));
}

TEST_F(Validate, ASampleOfALargeMatrixFindsABadTile) {
  constexpr Index size = 700;
  const auto large = make_sample(Kind::grouped, size, 8);
  const auto spoil_tile = [](Answer& answer) {
    for (Index i = 400; i < 408; ++i) std::fill_n(&answer.r32[i * size + 100], 8, 0);
  };
  EXPECT_THAT(verdict({.x = large}, spoil_tile, Coverage::sample), HasSubstr("pair (40"));
}

TEST_F(Validate, CatchesAMissingEdgeInEverySelection) {
  for (const Selection& selection :
       {Selection{.top_k = 3}, Selection{.threshold = 0.5}, Selection{.threshold = 0}, Selection{.fdr = 0.05},
        Selection{.top_k = 3, .threshold = 0.4, .sign = Sign::negative}, Selection{.top_k = 3, .fdr = 0.05},
        Selection{.threshold = 0.5, .fdr = 0.05, .sign = Sign::positive}}) {
    for (const Method method : {Method::pearson, Method::kendall}) {
      for (const std::optional<Input>& y : {std::optional<Input>{}, std::optional<Input>(y_)}) {
        const Request request{.x = x_, .y = y, .options = {method}, .selection = selection};
        EXPECT_THAT(verdict(request, drop_edge(2)), HasSubstr("is missing"));
        EXPECT_THAT(verdict(request, [](Answer& answer) { answer.edges.clear(); }), HasSubstr("is missing"));
      }
    }
  }
}

TEST_F(Validate, CatchesWrongValuesAndOrderOfEdges) {
  for (const Selection& selection : {Selection{.top_k = 3}, Selection{.threshold = 0.5}}) {
    const auto verdict_on = [&](void (*corrupt)(std::vector<Edge>&)) {
      return verdict({.x = x_, .selection = selection}, [&](Answer& answer) { corrupt(answer.edges); });
    };
    EXPECT_THAT(verdict_on([](auto& edges) { edges[0].r *= 1 + 1e-11; }), HasSubstr("an error of"));
    EXPECT_THAT(verdict_on([](auto& edges) { --edges[4].n; }), HasSubstr("has n"));
    EXPECT_THAT(verdict_on([](auto& edges) { edges[4].p *= 1.001; }), HasSubstr("has p"));
    EXPECT_THAT(verdict_on([](auto& edges) { edges[4].q = 0; }), HasSubstr("q-value"));
    EXPECT_THAT(verdict_on([](auto& edges) { std::swap(edges[0], edges[1]); }), HasSubstr("out of order"));
    EXPECT_THAT(verdict_on([](auto& edges) { edges.push_back(edges.back()); }), HasSubstr("twice"));
    EXPECT_THAT(verdict_on([](auto& edges) { edges[0].col = edges[0].row; }), HasSubstr("itself"));
    EXPECT_THAT(verdict_on([](auto& edges) { edges[0].col = -1; }), HasSubstr("does not exist"));
  }
}

TEST_F(Validate, CatchesEdgesThatDoNotBelong) {
  const auto answer_to = [&](const Selection& selection) {
    return [=, this](Answer& answer) { answer = right_answer({.x = x_, .selection = selection}); };
  };
  const auto verdict_on = [&](const Selection& asked, const Corruption& corrupt) {
    return verdict({.x = x_, .selection = asked}, corrupt);
  };
  EXPECT_THAT(verdict_on({.top_k = 3}, answer_to({.top_k = 4})), HasSubstr("one more"));
  EXPECT_THAT(verdict_on({.threshold = 0.5}, answer_to({.threshold = 0.4})), HasSubstr("strength"));
  EXPECT_THAT(verdict_on({.threshold = 0.5, .sign = Sign::positive}, answer_to({.threshold = 0.5})), HasSubstr("sign"));
  EXPECT_THAT(verdict_on({.fdr = 0.001}, answer_to({.fdr = 0.05})), HasSubstr("has q"));
  const auto second_best = [&](Answer& answer) {
    answer.edges[0] = right_answer({.x = x_, .selection = Selection{.top_k = 2}}).edges[1];
  };
  EXPECT_THAT(verdict_on({.top_k = 1}, second_best), HasSubstr("is missing"));
}

TEST_F(Validate, CatchesQValuesOfAnotherFamily) {
  for (const double factor : {0.95, 1.05}) {
    const auto rescale = [&](Answer& answer) {
      for (Edge& edge : answer.edges) edge.q *= factor;
    };
    for (const Selection& selection : {Selection{.fdr = 0.05}, Selection{.top_k = 2, .fdr = 0.05}}) {
      EXPECT_THAT(verdict({.x = x_, .selection = selection}, rescale), HasSubstr("has q"));
    }
  }
}

TEST_F(Validate, TopKWithFdrTakesTheStrongestFirst) {
  // Row 0's strongest partner shares three observations and is not significant; the next one is, but is not listed.
  auto x = make_sample<double>(Kind::gaussian, 3, 60);
  for (Index k = 0; k < x.columns; ++k) {
    x(1, k) = k < 3 ? x(0, k) + 0.1 * x(1, k) : gap;
    x(2, k) += x(0, k);
  }
  const auto list_both = [&](Answer& answer) {
    answer = right_answer({.x = x, .selection = Selection{.top_k = 2, .fdr = 1e-4}});
  };
  EXPECT_THAT(verdict({.x = x, .selection = Selection{.top_k = 1, .fdr = 1e-4}}, list_both), HasSubstr("not among"));
}

TEST_F(Validate, ASampleOfRowsFindsLostEdges) {
  const auto large = make_sample(Kind::grouped, 600, 8);
  const auto lose_rows = [](Answer& answer) {
    std::erase_if(answer.edges, [](const Edge& edge) { return edge.row / 4 == 100; });
  };
  const Request request{.x = large, .options = {Method::cosine}, .selection = Selection{.top_k = 2}};
  EXPECT_THAT(verdict(request, lose_rows, Coverage::sample), HasSubstr("is missing"));
}

}  // namespace
}  // namespace corr::testing
