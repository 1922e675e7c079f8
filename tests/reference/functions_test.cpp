#include <gmock/gmock.h>

#include <random>

#include "reference/reference.hpp"
#include "reference/validate.hpp"
#include "source/memory_source.hpp"

namespace corr::testing {
namespace {

class ValidateFunctions : public ::testing::Test {
 protected:
  /// Rows that share a signal, so that no function's values are negligible.
  static Matrix<double> related_rows(Index rows, Index columns) {
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal;
    Matrix<double> x(rows, columns);
    for (Index j = 0; j < columns; ++j) {
      const double signal = normal(random);
      for (Index i = 0; i < rows; ++i) x(i, j) = signal + normal(random);
    }
    return x;
  }

  [[nodiscard]] Job job_with(const MatrixFunction& function, const Selection* selection = nullptr) const {
    Job job = make_job(source_, nullptr, {}, selection);
    job.function = function;
    return job;
  }

  const Matrix<double> x_ = related_rows(12, 40);
  const MemorySource source_{x_.view(), "x"};
};

TEST_F(ValidateFunctions, FindsOneWrongPairOfEach) {
  const std::vector<MatrixFunction> functions{{.repair = true},
                                              {.shrink = Shrinkage{}},
                                              {.partial = true},
                                              {.power = 2, .distance = true},
                                              {.tom = Tom::signed_tom}};
  for (const MatrixFunction& function : functions) {
    const Job job = job_with(function);
    Matrix<double> values = reference::correlate(job).r;
    const MemorySource written(values.view(), "written");
    EXPECT_TRUE(reference::validate_written(job, {}, {&written}).passed);
    values(7, 2) = values(2, 7) += 1e-9;
    EXPECT_THAT(reference::validate_written(job, {}, {&written}).summary,
                ::testing::ContainsRegex("failed: pair .(2, 7|7, 2)"));
  }
}

TEST_F(ValidateFunctions, FindsAMissingEdgeOfTheOverlap) {
  const Selection selection{.top_k = 3};
  const Job job = job_with({.tom = Tom::unsigned_tom}, &selection);
  const std::vector<Edge> edges = reference::select(job);
  for (const int left_out : {0, 1}) {
    reference::EdgeValidator validator(job, {});
    validator.write(std::span(edges).subspan(left_out));
    EXPECT_EQ(validator.finish().passed, left_out == 0);
  }
}

TEST_F(ValidateFunctions, FindsAWrongConnectivity) {
  const Matrix<double> squares = reference::correlate(job_with({.power = 2})).r;
  Matrix<double> k(squares.rows(), 1);
  for (Index i = 0; i < k.rows(); ++i) {
    k(i, 0) = -1;
    for (Index j = 0; j < k.rows(); ++j) k(i, 0) += squares(i, j);
  }
  const Job job = job_with({.soft_threshold = true, .powers = {2}});
  EXPECT_TRUE(reference::validate_connectivities(job, {}, k.view()).passed);
  k(5, 0) += 1e-9;
  EXPECT_THAT(reference::validate_connectivities(job, {}, k.view()).summary, ::testing::HasSubstr("variable 5"));
}

}  // namespace
}  // namespace corr::testing
