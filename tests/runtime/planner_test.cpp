#include "runtime/planner.hpp"

#include <gmock/gmock.h>

#include "run/late_backend.hpp"
#include "runtime/estimate.hpp"
#include "support/samples.hpp"

namespace corr::testing {
namespace {

constexpr Limits roomy{.threads = 16, .host_bytes = 96 * gib, .gpu_bytes = 64 * gib, .fused_kernel = true};

Job random_job(const Source& left, const Source& right, Random& random) {
  const Selection selection = random.pick(std::array{Selection{.top_k = 10}, Selection{.top_k = 1000},
                                                     Selection{.threshold = 0.5}, Selection{.fdr = 0.05}});
  const bool selects = random.uniform() < 0.4;
  const Options options{.method = random.pick(std::array{Method::pearson, Method::spearman, Method::kendall}),
                        .precision = random.pick(both_precisions)};
  Job job = make_job(left, random.uniform() < 0.3 ? &right : nullptr, options, selects ? &selection : nullptr);
  if (!selects) job.delivery = random.pick(std::array{Delivery::blocks, Delivery::bands});
  return job;
}

Index least_budget(const Job& job, Device device, Index Limits::*budget) {
  Limits limits = roomy;
  limits.*budget = 1;
  try {
    make_plan(job, device, limits);
  } catch (const OutOfMemory& error) {
    return error.bytes_needed();
  }
  return 0;
}

TEST(Planner, TheLeastBudgetThatItNamesWorksAndSoDoesEveryLargerOne) {
  Random random(1);
  for (int round = 0; round < 150; ++round) {
    const auto size = [&] { return static_cast<Index>(std::exp(13 * random.uniform())); };
    const ShapeOnly left(size(), size());
    const ShapeOnly right(size(), left.info().columns);
    const Job job = random_job(left, right, random);
    for (const Device device : {Device::cpu, Device::gpu}) {
      const Index host = least_budget(job, device, &Limits::host_bytes);
      const Index gpu = least_budget(job, device, &Limits::gpu_bytes);
      ASSERT_GT(host, 1);
      for (const double factor : {1.0, 1.3, 7.0, 500.0}) {
        const Limits limits{16, static_cast<Index>(host * factor), static_cast<Index>(gpu * factor), true};
        const Plan plan = make_plan(job, device, limits);
        EXPECT_LE(plan.host_bytes, limits.host_bytes) << round;
        EXPECT_LE(plan.gpu_bytes, limits.gpu_bytes) << round;
        EXPECT_LE(plan.pinned_bytes, 128'000'000) << round;
      }
    }
  }
}

TEST(Planner, AHundredThousandRowsStreamThroughEightGigabytes) {
  const ShapeOnly x(100'000, 1000);
  Job job = make_job(x, nullptr, {});
  job.delivery = Delivery::bands;
  const Plan plan = make_plan(job, Device::gpu, {16, 8 * gib, 8 * gib, true});
  EXPECT_GE(plan.panel_slots * plan.panel_rows, 100'000);
  EXPECT_LT(plan.host_bytes, gib);
}

TEST(Planner, APinnedResultComesDownWholeAndInWiderTilesWhereThreadsAreFew) {
  const ShapeOnly x(30'000, 700);
  const Job job = make_job(x, nullptr, {});
  Limits pinned = roomy;
  pinned.pinned_result = true;
  pinned.threads = 16;
  EXPECT_FALSE(make_plan(job, Device::gpu, pinned).gpu.downloads_mirror_images);
  EXPECT_EQ(make_plan(job, Device::gpu, pinned).panel_rows, make_plan(job, Device::gpu, roomy).panel_rows);
  pinned.threads = 2;
  EXPECT_TRUE(make_plan(job, Device::gpu, pinned).gpu.downloads_mirror_images);
  EXPECT_GT(make_plan(job, Device::gpu, pinned).panel_rows, make_plan(job, Device::gpu, roomy).panel_rows);
  pinned.gpu_bytes = 256 * mib;
  EXPECT_LE(make_plan(job, Device::gpu, pinned).gpu_bytes, pinned.gpu_bytes);
}

TEST(Planner, AMillionListsFitEightGigabytesInOneTriangle) {
  const ShapeOnly x(1'000'000, 512);
  const Selection top_ten{.top_k = 10};
  const Plan plan = make_plan(make_job(x, nullptr, {}, &top_ten), Device::gpu, {16, 4 * gib, 8 * gib, true});
  EXPECT_EQ(plan.list_rows, 1'000'000);
  EXPECT_GE(plan.panel_slots * plan.panel_rows, 1'000'000);
}

TEST(Planner, TheRingDoesNotDependOnTheJob) {
  const ShapeOnly small(3, 3);
  const ShapeOnly large(50'000, 5000);
  EXPECT_EQ(make_plan(make_job(small, nullptr, {}), Device::gpu, roomy).pinned_bytes,
            make_plan(make_job(large, nullptr, {}), Device::gpu, roomy).pinned_bytes);
}

TEST(Estimate, OnlyLargeOrGappyJobsRepayStartingTheGpu) {
  const ShapeOnly small(100, 100);
  const ShapeOnly middling(5000, 2500);
  const ShapeOnly large(30'000, 16'000);
  EXPECT_LT(gpu_saving(make_job(small, nullptr, {}), 16, 0), 0);
  const Job ranks = make_job(middling, nullptr, {.method = Method::spearman});
  EXPECT_LT(gpu_saving(ranks, 16, 0), gpu_startup_seconds(ranks, 0));
  EXPECT_GT(gpu_saving(ranks, 16, 1), gpu_startup_seconds(ranks, 1));
  const Job dense = make_job(large, nullptr, {});
  EXPECT_GT(gpu_saving(dense, 16, 0), gpu_startup_seconds(dense, 0));
}

TEST(Estimate, ALongWriteDoesNotHideTheCpusArithmetic) {
  const auto starts_gpu = [](Index rows, Index columns) {
    const ShapeOnly source(rows, columns);
    Job job = make_job(source, nullptr, {});
    job.delivery = Delivery::bands;
    return gpu_saving(job, 16, 0) > gpu_startup_seconds(job, 0);
  };
  EXPECT_TRUE(starts_gpu(91'282, 1200));
  EXPECT_TRUE(starts_gpu(91'282, 400));
  EXPECT_FALSE(starts_gpu(10'000, 400));
}

TEST(Planner, ShowsWhichKernelsTheGpuGets) {
  const auto choices = [](Index rows, Index columns, const Options& options, Device device = Device::gpu) {
    const ShapeOnly source(rows, columns);
    const Job job = make_job(source, nullptr, options);
    std::string text;
    for (const std::string& choice : describe(job, make_plan(job, device, roomy)).choices) text += choice + "; ";
    return text;
  };
  using ::testing::HasSubstr;
  EXPECT_THAT(choices(5000, 500, {}), HasSubstr("fused Hopper kernel; gaps, if any, on the tensor cores"));
  EXPECT_THAT(choices(5000, 500, {.math = Math::sgemm}), HasSubstr("cuBLAS; gaps, if any, in float64"));
  EXPECT_THAT(choices(5000, 500, {.precision = Precision::f64}), HasSubstr("in float64"));
  EXPECT_THAT(choices(100, 65'536, {}), HasSubstr("split-K into"));
  EXPECT_THAT(choices(20'000, 500, {}), ::testing::Not(HasSubstr("split-K")));
  EXPECT_EQ(choices(5000, 500, {Method::kendall}), "rows sorted in shared memory; scores as int8 products of signs; ");
  EXPECT_EQ(choices(100, 65'536, {Method::kendall}), "rows sorted by radix; scores counted pair by pair; ");
  EXPECT_EQ(choices(5000, 500, {}, Device::cpu), "");
}

}  // namespace
}  // namespace corr::testing
