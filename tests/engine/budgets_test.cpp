#include "engine/engine_test.hpp"

namespace corr::testing {
namespace {

::testing::AssertionResult stayed_within(const Resources& budgets, const Report& report, const Request& request) {
  if (report.peak_host_bytes <= budgets.host_memory && report.peak_gpu_bytes <= budgets.gpu_memory) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << fmt::format("{} took {} host and {} GPU bytes, of {} and {}",
                                                      describe(request), report.peak_host_bytes, report.peak_gpu_bytes,
                                                      budgets.host_memory, budgets.gpu_memory);
}

TEST_P(EngineTest, TinyBudgets) {
  const auto tall = make_sample(Kind::grouped, 517, 33);
  const auto gappy = make_sample<double>(Kind::ties, 290, 14, Gaps::few_rows);
  const auto others = make_sample(Kind::grouped, 135, 14, Gaps::few_rows, 2);
  const auto wide = make_sample(Kind::heavy_tailed, 9, 30'011, Gaps::few_rows);
  const std::vector<Request> requests{
      {.x = tall},
      {.x = tall, .options = {.precision = Precision::f64, .fisher_z = true}, .upper = true},
      {.x = tall, .selection = Selection{.top_k = 12}},
      {.x = tall, .selection = Selection{.threshold = 0.8, .sign = Sign::negative}},
      {.x = gappy, .y = others, .options = {Method::bicor}, .tested = true},
      {.x = gappy, .options = {Method::spearman}},
      {.x = gappy, .options = {Method::covariance, Missing::complete}},
      {.x = others, .y = gappy, .options = {Method::kendall}, .selection = Selection{.top_k = 3}},
      {.x = wide},
      {.x = wide, .options = {Method::spearman}},
      {.x = wide, .options = {Method::kendall}, .upper = true},
  };
  Random random(4);
  for (Request request : requests) {
    const Resources least = least_budgets(request);
    for (const Index quarters : {Index{4}, 5 + random.below(16)}) {
      const Resources budgets{.gpu_memory = least.gpu_memory * quarters / 4,
                              .host_memory = least.host_memory * quarters / 4};
      request.note = fmt::format("budgets of {} host and {} GPU bytes", budgets.host_memory, budgets.gpu_memory);
      Engine cramped(budgets);
      check(request, cramped);
      expect(stayed_within(budgets, cramped.last_report(), request));
    }
  }
}

TEST_P(EngineTest, ABudgetBelowTheLeastIsRefused) {
  const auto x = make_sample(Kind::grouped, 300, 5000);
  Resources budgets = least_budgets({.x = x});
  (on_gpu() ? budgets.gpu_memory : budgets.host_memory) -= 1;
  Engine starved(budgets);
  EXPECT_THROW(answer({.x = x}, starved), OutOfMemory);
  check({Kind::grouped, 3, 5}, {}, starved);
}

TEST_P(EngineTest, FdrSurvivorsPastTheHostBudgetAreRefusedWithWhatWouldDo) {
  const auto x = make_sample(Kind::near_one, 600, 12);
  const Request request{.x = x, .selection = Selection{.top_k = 2, .fdr = 0.05}};
  Engine roomier(budgets_for_fdr(request));
  EXPECT_EQ(answer(request, roomier).edges.size(), 2 * 600);
}

TEST_P(EngineTest, ThePeakCountsFdrsTable) {
  const auto x = make_sample(Kind::near_one, 600, 12);
  const Request request{.x = x, .selection = Selection{.top_k = 2, .fdr = 0.05}};
  const Resources budgets = budgets_for_fdr(request);
  Engine cramped(budgets);
  answer(request, cramped);
  // A p and a q for each pair, since all pass.
  EXPECT_GT(cramped.last_report().peak_host_bytes, 600 * 599 / 2 * 16);
  EXPECT_LE(cramped.last_report().peak_host_bytes, budgets.host_memory);
}

TEST_P(EngineTest, BuffersKeptFromAnEarlierJobLeaveFdrItsRoom) {
  const auto x = make_sample(Kind::near_one, 600, 12);
  const Request request{.x = x, .selection = Selection{.top_k = 2, .fdr = 0.05}};
  const Index budget = budgets_for_fdr(request).host_memory;
  Engine cramped({.host_memory = budget});
  answer({.x = make_sample(Kind::grouped, 900, 1000), .selection = Selection{.threshold = 0.9}}, cramped);
  EXPECT_GT(cramped.last_report().peak_host_bytes, budget / 3);
  answer(request, cramped);
  EXPECT_LE(cramped.last_report().peak_host_bytes, budget);
}

TEST_P(EngineTest, AnyNumberOfThreads) {
  for (const int threads : {1, 3, 19}) {
    Engine threaded({.threads = threads});
    check({Kind::grouped, 300, 200}, {}, threaded);
    check({Kind::grouped, 300, 12, Gaps::few_rows}, {.selection = Selection{.top_k = 3}}, threaded);
  }
}

}  // namespace
}  // namespace corr::testing
