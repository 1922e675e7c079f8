#include "bench/forum.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <corr/error.hpp>

#include "bench/printers.hpp"
#include "bench/yardstick.hpp"
#include "core/bytes.hpp"

namespace corr::bench {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::ThrowsMessage;

Variant variant(const char* name, double allocate, double free, double total) {
  return {name, {.gpu_allocate = allocate, .host_free = free, .total = total}, {total, total, total}, 1, 0};
}

/// The thread's own figures, with an engine that allocates nothing.
ForumFigures as_in_the_thread() {
  ForumFigures figures;
  figures.platform.gpu.emplace().name = "A30";
  figures.plain = {.pinned = variant("pinned", 0.40, 18.46, 145.62),
                   .ordinary = variant("ordinary", 0.52, 0.72, 155.60),
                   .downloads = {.pinned = 13.1, .fresh_malloc = 2, .vector = 11}};
  figures.warm = variant("warm", 0, 0, 20);
  return figures;
}

std::vector<bool> verdicts(const ForumFigures& figures) {
  std::vector<bool> holds;
  for (const Finding& finding : findings_of(figures)) holds.push_back(finding.holds);
  return holds;
}

TEST(Findings, AllHoldOnTheThreadsOwnFigures) {
  EXPECT_THAT(verdicts(as_in_the_thread()), ElementsAre(true, true, true, true));
  const std::vector<Finding> findings = findings_of(as_in_the_thread());
  EXPECT_THAT(findings[0].evidence, HasSubstr("25.6x; it is 13% of the pinned total"));
  EXPECT_THAT(findings[3].evidence, HasSubstr("7.3x as fast as the better plain one"));
}

TEST(Findings, EachFollowsItsOwnFigures) {
  ForumFigures figures = as_in_the_thread();
  figures.plain->ordinary.times.gpu_free = 9;
  EXPECT_THAT(verdicts(figures), ElementsAre(false, true, true, true));
  figures.plain->downloads.vector = 13;
  EXPECT_THAT(verdicts(figures), ElementsAre(false, false, true, true));
  figures.plain->downloads.fresh_malloc = 12.5;
  EXPECT_THAT(verdicts(figures), ElementsAre(false, false, false, true));
  figures.warm.times.gpu_allocate = 0.3;
  EXPECT_THAT(verdicts(figures), ElementsAre(false, false, false, false));
}

TEST(Findings, ArePrintedBothWays) {
  ForumFigures figures = as_in_the_thread();
  figures.plain->downloads.vector = 13;
  EXPECT_THAT(to_text(figures), HasSubstr("Free is many times slower when pinned: holds"));
  EXPECT_THAT(to_text(figures), HasSubstr("Pinned downloads are faster: does not hold"));
  EXPECT_THAT(to_json(figures), HasSubstr("\"holds\": false"));
}

TEST(Yardstick, RefusesAWrongOrMissingValue) {
  const Yardstick yardstick({{1, 2, 3, 4}, {1, 3, 2, 4}});
  EXPECT_NEAR(yardstick.check({{1, 0.8F}, {0.81F, 1}}, "it", 0.02), 0.01, 1e-6);
  for (const float wrong : {0.83F, std::nanf("")}) {
    const auto check = [&] { return yardstick.check({{1, 0.8F}, {wrong, 1}}, "it", 0.02); };
    EXPECT_THAT(check, ThrowsMessage<Error>(HasSubstr("it: r of rows 1 and 0")));
  }
}

BenchOptions small(Device device) {
  BenchOptions options;
  options.device = device;
  options.rows = 37;
  options.columns = 301;
  return options;
}

void silently(const std::string& /*step*/) {}

TEST(Forum, MeasuresEveryVariantThatTheMachineCanRun) {
  const ForumFigures figures = measure_forum(small(Device::automatic), silently);
  EXPECT_EQ(figures.reference_rows, 37);
  EXPECT_EQ(figures.variants().size(), gpu::survey().gpus.empty() ? 2 : 5);
  for (const Variant& each : figures.variants()) {
    EXPECT_GT(each.times.kernel, 0) << each.name;
    EXPECT_GT(each.max_error, 0) << each.name;
    EXPECT_LT(each.max_error, 1e-5) << each.name;
  }
  EXPECT_THAT(to_text(figures), Not(HasSubstr("scaled")));
}

TEST(Forum, SaysWhatItSkippedOrScaled) {
  ForumFigures figures = measure_forum(small(Device::cpu), silently);
  EXPECT_THAT(findings_of(figures), IsEmpty());
  EXPECT_THAT(to_text(figures), HasSubstr("skipped: --device cpu"));
  figures.rows = 5000;
  EXPECT_THAT(to_text(figures), HasSubstr("37 of the 5000 rows, scaled"));
}

TEST(Forum, RefusesAShapePastTheBudgetBeforeAllocating) {
  BenchOptions options = small(Device::cpu);
  options.rows = options.columns = 1024;
  options.resources.host_memory = 15 * mib;
  const auto measure = [&] { measure_forum(options, silently); };
  EXPECT_THAT(measure, ThrowsMessage<OutOfMemory>(HasSubstr("--host-memory 40M")));
  options.rows = options.columns = Index{1} << 40;
  EXPECT_THROW(measure(), OutOfMemory);
  options.rows = 1;
  EXPECT_THROW(measure(), UsageError);
}

}  // namespace
}  // namespace corr::bench
