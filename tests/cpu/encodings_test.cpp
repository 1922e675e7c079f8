#include <gtest/gtest.h>

#include "cpu/vectorized.hpp"
#include "runtime/planner.hpp"
#include "support/encoded_sources.hpp"

// Genotypes and sparse rows on the CPU.
namespace corr::testing {
namespace {

Answer ask_cpu(const Request& request, const Source& x, const Source* y = nullptr, Index host_memory = 0) {
  Report report;
  Answer answer = ask_sources({.host_memory = host_memory, .threads = 2}, Device::cpu, request, x, y, report);
  EXPECT_EQ(report.math, "popcount");
  return answer;
}

TEST(CpuGenotypes, UncalledOnesAreGapsUnderEveryRule) {
  const auto y = make_genotypes(9, 203, Gaps::none, 2);
  const GenotypeSource right(y);
  for (const Gaps gaps : {Gaps::none, Gaps::few_rows, Gaps::stretches}) {
    const auto x = make_genotypes(37, 203, gaps);
    const GenotypeSource left(x);
    for (const Method method : {Method::pearson, Method::covariance, Method::cosine}) {
      for (const Missing missing : {Missing::pairwise, Missing::propagate}) {
        Request request{.x = x, .options = {.method = method, .missing = missing, .precision = Precision::f64}};
        request.tested = method != Method::cosine;
        if (method == Method::pearson) request.options.min_overlap = 40;
        EXPECT_TRUE(is_right(request, ask_cpu(request, left)));
        request.y = y;
        EXPECT_TRUE(is_right(request, ask_cpu(request, left, &right)));
      }
    }
  }
}

TEST(CpuGenotypes, GiveTheSameBytesWithAnyBudgetAndInstructions) {
  for (const auto& [rows, columns] : {std::pair<Index, Index>{1, 2}, {230, 64}, {35, 4097 * 2}, {2, 1'100'001}}) {
    const auto x = make_genotypes(rows, columns, Gaps::scattered);
    const GenotypeSource source(x);
    const Request request{.x = x};
    const Answer answer = ask_cpu(request, source);
    EXPECT_TRUE(is_right(request, answer));
    // The packed rows take under a byte for each value.
    EXPECT_TRUE(ask_cpu(request, source, nullptr, rows * columns + 256 * kib) == answer);
    for (int level = 0; level <= static_cast<int>(cpu::best_vector_level()); ++level) {
      cpu::vector_level = static_cast<cpu::VectorLevel>(level);
      EXPECT_TRUE(ask_cpu(request, source) == answer) << "level " << level;
    }
  }
}

TEST(CpuSparseRows, AreNotAllDenseAtOnce) {
  class Announced : public Source {
   public:
    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    void read(Range, Range, void*, Index) const override { FAIL() << "planning reads nothing"; }
    [[nodiscard]] Encoding encoding() const override { return SparseEncoding{before_}; }

   private:
    SourceInfo info_{.name = "counts", .rows = 20'000, .columns = 200'000};
    std::vector<Index> before_ = std::vector<Index>(20'001);
  } source;
  const Limits limits{.threads = 8, .host_bytes = 100 * gib, .gpu_bytes = 0};
  const Plan plan = make_plan(make_job(source, nullptr, {}), Device::cpu, limits);
  EXPECT_LT(plan.host_bytes, 2 * gib);
  EXPECT_GE(plan.panel_rows, 256);
}

}  // namespace
}  // namespace corr::testing
