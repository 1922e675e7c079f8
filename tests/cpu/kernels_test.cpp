#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <corr/corr.hpp>
#include <corr/names.hpp>
#include <random>

#include "cpu/sign_bits.hpp"
#include "cpu/vectorized.hpp"
#include "reference/reference.hpp"
#include "source/memory_source.hpp"

namespace corr::cpu {
namespace {

constexpr std::array all_methods{Method::pearson, Method::spearman, Method::kendall,
                                 Method::bicor,   Method::cosine,   Method::covariance};

/// Rows that reach every branch for gaps: noise, ties, trends and spikes, each with no, few, most or a run of gaps.
Matrix<double> awkward_rows(Index rows, Index columns) {
  std::mt19937 random(rows * columns);
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  Matrix<double> x(rows, columns);
  for (Index i = 0; i < rows; ++i) {
    for (Index k = 0; k < columns; ++k) {
      const double noise = normal(random);
      const double chance = uniform(random);
      const std::array values{noise, std::round(noise), 1e6 + k + noise, k == i ? 1e7 : noise, k < 3 ? noise : 0.1};
      const std::array missing{false, chance < 0.1, chance < 0.8, k < columns * 2 / 5};
      x(i, k) = missing.at(i % missing.size()) ? NAN : values.at(i % values.size());
    }
  }
  return x;
}

template <class T>
void expect_like_reference(const Matrix<double>& x, Method method) {
  SCOPED_TRACE(::testing::Message() << name_of(method) << ", " << x.rows() << " x " << x.columns() << ", "
                                    << sizeof(T));
  const Options options{.method = method, .device = Device::cpu};
  const MemorySource source(x, "x");
  Job job = make_job(source, nullptr, options);
  job.counts = true;
  const TestResult<double> want = reference::correlate(job);
  const VectorLevel best = best_vector_level();
  Engine engine({.threads = 3});
  for (int level = 0; level <= static_cast<int>(best); ++level) {
    Matrix<T> r(x.rows(), x.rows());
    Matrix<std::int32_t> n(x.rows(), x.rows());
    vector_level = static_cast<VectorLevel>(level);
    engine.correlate_into({r.view(), n.view()}, x, options);
    vector_level = best;
    for (Index i = 0; i < x.rows(); ++i) {
      for (Index j = 0; j < x.rows(); ++j) {
        const double scale = method == Method::covariance ? std::sqrt(want.r(i, i) * want.r(j, j)) : 1;
        const bool close = std::fabs(r(i, j) - want.r(i, j)) <= (sizeof(T) == 4 ? 5e-5 : 1e-12) * scale;
        ASSERT_TRUE(std::isnan(want.r(i, j)) ? std::isnan(r(i, j)) : close)
            << "level " << level << ", pair " << i << " " << j << ": " << r(i, j) << " for " << want.r(i, j);
        ASSERT_EQ(n(i, j), want.n(i, j));
      }
    }
  }
}

TEST(CpuKernels, MatchTheReferenceWithEveryInstructionSet) {
  for (const Index columns : {5, 64, 131}) {
    const Matrix<double> x = awkward_rows(41, columns);
    for (const Method method : all_methods) {
      expect_like_reference<float>(x, method);
      expect_like_reference<double>(x, method);
    }
  }
}

TEST(CpuKernels, KendallHoldsOnBothSidesOfItsChangeOfAlgorithm) {
  for (const Index columns : {SignBits::most_observations, SignBits::most_observations + 1}) {
    expect_like_reference<double>(awkward_rows(20, columns), Method::kendall);
  }
}

TEST(CpuKernels, KendallHoldsWithADeepTree) { expect_like_reference<double>(awkward_rows(4, 4200), Method::kendall); }

TEST(CpuKernels, LongRowsAreSummedInStretchesAndRankedPairByPair) {
  const Matrix<double> x = awkward_rows(9, 21000);
  for (const Method method : {Method::pearson, Method::spearman}) {
    expect_like_reference<float>(x, method);
    expect_like_reference<double>(x, method);
  }
}

}  // namespace
}  // namespace corr::cpu
