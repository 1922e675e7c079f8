#include <gmock/gmock.h>

#include "engine/engine_test.hpp"
#include "support/select_from_matrix.hpp"

namespace corr::testing {
namespace {

TEST_P(EngineTest, DensitiesWindowsAndSignedListsAreThoseOfTheMatrixTiesIncluded) {
  const auto x = make_balanced_signs(300);
  const auto y = make_balanced_signs(140, 2);
  const std::vector<Selection> selections{{.density = 0.013},
                                          {.sign = Sign::negative, .density = 0.9},
                                          {.sign = Sign::signed_r, .density = 0.97},
                                          {.top_k = 6, .density = 0.01},
                                          {.top_k = 130, .sign = Sign::signed_r},
                                          {.threshold = -0.25, .sign = Sign::signed_r},
                                          {.within = Within{0}},
                                          {.within = Within{70}},
                                          {.top_k = 3, .within = Within{64}},
                                          {.density = 0.1, .within = Within{129}}};
  for (const bool symmetric : {true, false}) {
    const Matrix<float> r = engine().correlate(x.view(), (symmetric ? x : y).view(), aimed());
    const KnownMatrix matrix{r.rows(), r.columns(), symmetric, [&](Index i, Index j) { return r(i, j); }};
    for (const Selection& selection : selections) {
      const Request request{.x = x, .y = symmetric ? std::nullopt : std::optional<Input>(y), .selection = selection};
      const std::vector<Triple> expected = select_from(matrix, selection);
      Engine cramped(least_budgets(request));
      EXPECT_TRUE(triples_of(answer(request).edges) == expected) << &selection - selections.data() << symmetric;
      EXPECT_TRUE(triples_of(answer(request, cramped).edges) == expected)
          << &selection - selections.data() << symmetric;
    }
  }
}

TEST_P(EngineTest, ADensityInACrowdedBinIsFoundInTheLeastBudgets) {
  for (const Precision precision : both_precisions) {
    const auto x = make_sample<double>(Kind::near_one, 200, 20);
    const Request request{.x = x, .options = {.precision = precision}, .selection = Selection{.density = 0.37}};
    Engine cramped(least_budgets(request));
    const std::vector<Edge> all =
        answer({.x = x, .options = request.options, .selection = Selection{.threshold = 0}}).edges;
    const std::vector<Edge> kept = answer(request, cramped).edges;
    ASSERT_EQ(kept.size(), std::lround(0.37 * 200 * 199 / 2));
    const double cut = cramped.last_report().cut.value();
    const auto strength = [](const Edge& edge) { return std::abs(edge.r); };
    EXPECT_EQ(strength(std::ranges::min(kept, {}, strength)), cut);
    const double rounding = precision == Precision::f32 ? 1e-6 : 1e-14;
    EXPECT_LE(std::ranges::count_if(all, [&](const Edge& edge) { return strength(edge) > cut + rounding; }),
              kept.size());
  }
}

}  // namespace
}  // namespace corr::testing
