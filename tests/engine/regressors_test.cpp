#include "engine/engine_test.hpp"
#include "run/memory_sink.hpp"
#include "runtime/runtime.hpp"

namespace corr::testing {
namespace {

struct KeptEdges : EdgeSink {
  void write(std::span<const Edge> more) override { edges.insert(edges.end(), more.begin(), more.end()); }
  std::vector<Edge> edges;
};

void run(const Job& job, const Sinks& sinks) {
  Timeline timeline;
  Runtime(Resources{}).run(job, sinks, {}, timeline);
}

TEST_P(EngineTest, RegressorsCostAMatrixItsDegreesOfFreedom) {
  const auto x = make_sample<double>(Kind::grouped, 20, 12, Gaps::few_rows);
  const Request request = aimed({.x = x, .options = {.precision = Precision::f64}, .tested = true});
  const ReferenceJob plain(request);
  Job job = plain;
  job.delivery = Delivery::blocks;
  job.regressors = 8;
  Answer answer(request);
  MemorySink sink(answer.outputs(), job.rows());
  run(job, {.blocks = {&sink}});
  for (Index cell = 0; cell < std::ssize(answer.p); ++cell) {
    // Student's t has closed forms for two degrees of freedom and for one.
    const double r = std::fabs(answer.r64[cell]);
    const double expected = answer.n[cell] == 12   ? 1 - r
                            : answer.n[cell] == 11 ? std::acos(r) * 2 / std::numbers::pi
                                                   : 1;
    ASSERT_NEAR(answer.p[cell], expected, 1e-12) << "cell " << cell << ", n = " << answer.n[cell];
  }
}

TEST_P(EngineTest, RegressorsCostSelectionsTheirDegreesOfFreedom) {
  const auto x = make_sample(Kind::grouped, 60, 40, Gaps::few_rows);
  for (const Selection& selection : {Selection{.top_k = 3}, Selection{.threshold = 0.8}, Selection{.fdr = 0.01}}) {
    const Request request = aimed({.x = x, .selection = selection});
    const ReferenceJob plain(request);
    Job job = plain;
    job.regressors = 25;
    KeptEdges kept;
    run(job, {.edges = {&kept}});
    const auto judged_as = [&](const Job& wanted) {
      reference::EdgeValidator validator(wanted, full_validation(request));
      validator.write(kept.edges);
      return validator.finish();
    };
    EXPECT_TRUE(judged_as(job).passed) << judged_as(job).summary;
    EXPECT_FALSE(judged_as(plain).passed) << describe(request);
  }
}

}  // namespace
}  // namespace corr::testing
