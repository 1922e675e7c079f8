#include <cuda_fp16.h>

#include <numeric>

#include "gpu/dense_product.hpp"
#include "gpu/gap_moments.hpp"
#include "support/kernel_rig.hpp"
#include "support/request.hpp"
#include "support/require_gpu.hpp"
#include "support/samples.hpp"
#include "tensor_gaps.hpp"

// The kernels of a tile's arithmetic, each launched by itself.
namespace corr::testing {
namespace {

using math::LowHalves;

class Arithmetic : public ::testing::Test {
 protected:
  void SetUp() override { require_gpu(); }
};

std::vector<bool> both_products() { return has_hopper() ? std::vector{false, true} : std::vector{false}; }

/// Compares the tile's r, n and p with the reference.
::testing::AssertionResult tile_is_right(const KernelRig& rig, const Input& x, double most_error = 1) {
  const Request request{.x = x, .options = {.method = rig.job.method}, .tested = true};
  kernels::finish_tile(rig.panel, rig.panel, {.student_p = request.has_p()}, rig.tile, nullptr, rig.stream());
  Answer answer(request);
  answer.r32 = rig.download<float>(rig.tile.r, x.rows, x.rows);
  answer.n = rig.download<std::int32_t>(rig.tile.n, x.rows, x.rows);
  if (request.has_p()) answer.p = rig.download<double>(rig.tile.p, x.rows, x.rows);
  return is_right(request, answer, most_error);
}

/// Every fp16 arithmetic, whatever a probe would say, in parts small enough that there are several.
void check_fp16(const Sample<float>& x, Method method, double most_error) {
  for (const bool fused : both_products()) {
    KernelRig rig(x, method, fused);
    rig.start_cublas();
    rig.layout.scratch.tensor_gaps.left.rows = fused ? 17 : 35;
    rig.layout.scratch.tensor_gaps.right.rows = fused ? 40 : 33;
    const gpu::GapMoments moments(rig.job, rig.plan, rig.layout.scratch, rig.context);
    for (const LowHalves arithmetic : {LowHalves::none, LowHalves::squares, LowHalves::both}) {
      cudaMemsetAsync(rig.tile.r.data, 0x7f, x.rows * rig.tile.r.stride * sizeof(float), rig.stream());
      moments.compute(rig.panel, rig.panel, rig.all_pairs(), arithmetic, rig.tile);
      EXPECT_TRUE(tile_is_right(rig, x, most_error)) << "fused " << fused << ", " << static_cast<int>(arithmetic);
    }
  }
}

Sample<float> with_gaps(Sample<float> x, double share) {
  Random random(7);
  for (float& value : x.values) value = random.uniform() < share ? static_cast<float>(gap) : value;
  return x;
}

TEST_F(Arithmetic, Fp16GapsKeepThePromiseOnEveryKindOfRow) {
  for (const Method method : {Method::pearson, Method::bicor, Method::cosine}) {
    for (const Gaps gaps : {Gaps::scattered, Gaps::stretches}) {
      for (const Index columns : {5, 300}) check_fp16(make_sample(Kind::mixed, 50, columns, gaps), method, 1);
    }
  }
  check_fp16(make_sample(Kind::mixed, 45, 4200, Gaps::scattered), Method::pearson, 1);
  check_fp16(make_sample(Kind::mixed, 45, 2100, Gaps::few_rows), Method::bicor, 1);
}

TEST_F(Arithmetic, Fp16GapsKeepTheCloserPromiseOnGaussianRows) {
  for (const Index columns : {6, 40, 1000}) {
    for (const double share : {0.01, 0.5}) {
      check_fp16(with_gaps(make_sample(Kind::grouped, 70, columns), share), Method::pearson, 1e-5);
    }
  }
}

TEST_F(Arithmetic, TheProbeTakesTheCheapestArithmeticThatLeavesFewPairsInDoubt) {
  const auto chosen = [](const Sample<float>& x) {
    const KernelRig rig(x, Method::pearson);
    return gpu::GapMoments(rig.job, rig.plan, rig.layout.scratch, rig.context).choose(rig.panel, rig.panel, 1);
  };
  EXPECT_EQ(chosen(with_gaps(make_sample(Kind::gaussian, 200, 1000), 0.01)), LowHalves::none);
  EXPECT_EQ(chosen(with_gaps(make_sample(Kind::grouped, 200, 1000), 0.1)), LowHalves::squares);
  EXPECT_EQ(chosen(with_gaps(make_sample(Kind::gaussian, 200, 100), 0.4)), LowHalves::both);
  EXPECT_EQ(chosen(make_sample(Kind::prices, 200, 1000, Gaps::stretches)), gpu::gaps_in_float64);
}

TEST_F(Arithmetic, OnlyThePairsThatLoseASpikeAreDoubted) {
  auto x = with_gaps(make_sample(Kind::gaussian, 64, 1000), 0.05);
  for (Index i = 0; i < x.rows; ++i) x(i, 0) = i == 3 ? 1e6F : i == 40 || i == 42 ? static_cast<float>(gap) : 0;
  KernelRig rig(x, Method::pearson);
  rig.start_cublas();
  gpu::GapMoments(rig.job, rig.plan, rig.layout.scratch, rig.context)
      .compute(rig.panel, rig.panel, rig.all_pairs(), LowHalves::both, rig.tile);
  const kernels::DoubtfulPairs& doubtful = rig.layout.scratch.tensor_gaps.doubtful;
  ASSERT_EQ(rig.download(doubtful.count, 1)[0], 1);
  const kernels::DoubtfulPairs::Run run = rig.download(doubtful.runs, 1)[0];
  EXPECT_EQ(std::tuple(run.left, run.first_right, run.bits), std::tuple(3, 32, 0b101U << 8));
}

TEST_F(Arithmetic, GatheredHalvesAddUpToTheUnitRow) {
  constexpr Index depth = 64;
  const Sample<float> x{1, 5, {1, static_cast<float>(gap), 2, 4, 9}};
  const KernelRig rig(x, Method::pearson);
  const kernels::GapOperands& out = rig.layout.scratch.tensor_gaps.left;
  kernels::gather_halves(rig.panel, {.count = 1}, 0, out, rig.stream());
  const auto stack = rig.download<__half>({out.stack, 2 * depth}, kernels::gap_operand_count, 2 * depth);
  for (Index k = 0; k < depth; ++k) {
    const auto both = [&](kernels::GapOperand which) {
      return double{__half2float(stack[2 * which * depth + k])} + __half2float(stack[(2 * which + 1) * depth + k]);
    };
    const double z = k < x.columns && k != 1 ? (x.values[k] - 4) / std::sqrt(38.0) : 0;
    EXPECT_NEAR(both(kernels::operand_terms) * 0x1p-14, z, 0x1p-21 * std::fabs(z)) << k;
    EXPECT_NEAR(both(kernels::operand_squares) * 0x1p-15, z * z, 0x1p-21 * z * z) << k;
    EXPECT_EQ(both(kernels::operand_masks), k == 1 ? 2 : 0) << k;
  }
}

TEST_F(Arithmetic, TheProductOfHalvesStaysWithinTheErrorModel) {
  for (const Index columns : {64, 256, 2048}) {
    // After a spike, each of the equal terms is truncated in the same direction. Some height loses most.
    Sample<float> x{256, columns};
    for (Index cell = 0; cell < x.rows * columns; ++cell) x.values[cell] = cell % 2 == 0 ? 1 : -1;
    for (Index i = 0; i < x.rows; ++i) x(i, 0) = std::exp2(6 + static_cast<float>(i) / 28);
    for (const bool fused : both_products()) {
      KernelRig rig(x, Method::cosine, fused);
      rig.start_cublas();
      gpu::sum_halves(rig.panel.operand, rig.panel.operand, {.rows = x.rows, .columns = x.rows, .sums = rig.tile.r},
                      false, false, fused, rig.context);
      const std::vector<float> sums = rig.download<float>(rig.tile.r, x.rows, x.rows);
      double worst = 0;
      for (Index cell = 0; cell < x.rows * x.rows; ++cell) {
        const double a = x(cell / x.rows, 0);
        const double b = x(cell % x.rows, 0);
        const auto rest = static_cast<double>(columns - 1);
        const double error =
            std::fabs(sums[cell] * 0x1p-28 - (a * b + rest) / std::sqrt((a * a + rest) * (b * b + rest)));
        worst = error <= worst ? worst : error;
      }
      EXPECT_LE(worst, math::GapErrorModel(math::Moment::cosine, columns, LowHalves::both).product_error())
          << columns << " columns, fused " << fused;
    }
  }
}

TEST_F(Arithmetic, TheProductFillsItsTileAtAnyAlignmentAndNothingElse) {
  for (const Index rows : {1, 63, 65, 129, 193}) {
    const auto x = make_sample(Kind::grouped, rows, 70);
    KernelRig rig(x, Method::pearson);
    if (!rig.plan.fused) rig.start_cublas();
    const kernels::Plane room = rig.tile.r;
    rig.tile.r = {&room.at<float>(0, 1), rows + 1};
    gpu::multiply_dense(rig.panel.operand, rig.panel.operand, rig.tile, rig.plan.fused, rig.layout.scratch.dense,
                        rig.context);
    EXPECT_TRUE(tile_is_right(rig, x, 1e-5));
    const auto between_rows = rig.download<std::int32_t>({room.data, rows + 1}, rows, 1);
    EXPECT_EQ(between_rows, std::vector<std::int32_t>(rows, -1)) << rows;
  }
}

TEST_F(Arithmetic, AFewLongRowsAreRightOnBothSidesOfTheThinKernelsLimit) {
  for (const Index rows : {1, 8, 9, 16, 17}) {
    const auto x = make_sample(Kind::grouped, rows, 9001);
    KernelRig rig(x, Method::pearson);
    if (!rig.plan.fused) rig.start_cublas();
    ASSERT_GT(rig.layout.scratch.dense.splits, 1);
    gpu::multiply_dense(rig.panel.operand, rig.panel.operand, rig.tile, rig.plan.fused, rig.layout.scratch.dense,
                        rig.context);
    EXPECT_TRUE(tile_is_right(rig, x, 2e-6)) << rows;
  }
}

template <class T>
void check_sort(Index columns) {
  const auto x = make_sample<T>(Kind::ties, 3, columns, Gaps::scattered);
  const KernelRig rig(x, Method::spearman);
  const std::vector<std::int32_t> order = rig.download(rig.panel.ranks.order, x.rows * columns);
  for (Index row = 0; row < x.rows; ++row) {
    const T* values = &x.values[row * columns];
    const auto key = [&](Index k) { return std::isfinite(values[k]) ? values[k] : math::infinity; };
    std::vector<std::int32_t> expected(columns);
    std::iota(expected.begin(), expected.end(), 0);
    std::stable_sort(expected.begin(), expected.end(), [&](Index a, Index b) { return key(a) < key(b); });
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), &order[row * columns])) << columns << " of " << sizeof(T);
  }
}

TEST_F(Arithmetic, RowsAreSortedOnBothSidesOfEveryChangeOfKernel) {
  for (const Index full : {1, 160, 288, 576, 1152, 2816, 5632}) {
    for (const Index columns : {full, full + 1}) {
      check_sort<float>(columns);
      check_sort<double>(columns);
    }
  }
}

}  // namespace
}  // namespace corr::testing
