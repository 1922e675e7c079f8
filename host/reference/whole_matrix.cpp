#include "reference/whole_matrix.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <mutex>

#include "reference/methods.hpp"

namespace corr::reference {
namespace {

long double squared(long double value) { return value * value; }

/// scikit-learn's ledoit_wolf_shrinkage, on the rows as the method prepares them. Long doubles hold the squares of any
/// covariance.
double ledoit_wolf(const Job& job, Recomputer& statistic) {
  std::vector<long double> of_observations;
  long double variables = 0;
  statistic.for_each_row([&](std::span<const double> direction, const Spread& spread) {
    if (direction.empty() || std::isnan(direction.front())) return;
    const bool standardized = job.method != Method::covariance;
    const long double deviation =
        standardized ? 1 : std::ldexp(static_cast<long double>(spread.mantissa), spread.exponent);
    of_observations.resize(direction.size());
    for (std::size_t k = 0; k < direction.size(); ++k) of_observations[k] += squared(deviation * direction[k]);
    ++variables;
  });
  long double trace = 0;
  long double fourth_moment = 0;
  for (const long double sum : of_observations) {
    trace += sum;
    fourth_moment += squared(sum);
  }
  long double frobenius = 0;
  std::mutex mutex;
  statistic.for_each_pair_block([&](const PairBlock& block) {
    long double sum = 0;
    for (Index i = block.rows.begin; i < block.rows.end; ++i) {
      for (Index j = std::max(i, block.columns.begin); j < block.columns.end; ++j) {
        if (!std::isnan(block(i, j).r)) sum += (i == j ? 1 : 2) * squared(block(i, j).r);
      }
    }
    const std::lock_guard lock(mutex);
    frobenius += sum;
  });
  const long double beta = fourth_moment - frobenius / static_cast<long double>(of_observations.size());
  const long double delta = frobenius - squared(trace) / variables;
  return variables > 1 && beta > 0 && delta > 0 ? static_cast<double>(std::min(beta, delta) / delta) : 0;
}

double mean_variance(const Job& job, Recomputer& statistic) {
  constexpr Index step = 64;
  const Range all{0, job.rows()};
  std::vector<double> variances(job.rows());
  for (Index index = 0; index < all.pieces(step); ++index) {
    const std::vector<Index> some = indices_in(all.piece(index, step));
    statistic.for_each_block(some, some, Recomputer::Skip::left_of_diagonal, [&](const PairBlock& block) {
      for (Index i = block.rows.begin; i < block.rows.end; ++i) {
        if (block.columns.contains(i)) variances[some[i]] = block(i, i).r;
      }
    });
  }
  std::erase_if(variances, [](double value) { return std::isnan(value); });
  long double total = 0;
  for (const double variance : variances) total += variance;
  return static_cast<double>(total / static_cast<long double>(variances.size()));
}

/// Divides by the roots of the diagonal, which it returns. What is undefined becomes 0, on a diagonal of 1.
Eigen::VectorXd standardize(Eigen::MatrixXd& matrix) {
  Eigen::VectorXd deviations(matrix.rows());
  for (Index i = 0; i < matrix.rows(); ++i) deviations[i] = matrix(i, i) > 0 ? std::sqrt(matrix(i, i)) : 0;
  for (Index j = 0; j < matrix.rows(); ++j) {
    for (Index i = 0; i < matrix.rows(); ++i) {
      const double value = matrix(i, j) / deviations[i] / deviations[j];
      matrix(i, j) = i == j ? 1 : std::isfinite(value) ? value : 0;
    }
  }
  return deviations;
}

/// Returns the magnification: an eigenvalue's rounding error is relative to the largest.
double repair(Eigen::MatrixXd& matrix, bool covariance) {
  const Eigen::VectorXd deviations = standardize(matrix);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(matrix);
  const double largest = solver.eigenvalues().maxCoeff();
  const Eigen::MatrixXd root =
      solver.eigenvectors() * solver.eigenvalues().cwiseMax(1e-8 * largest).cwiseSqrt().asDiagonal();
  matrix.noalias() = root * root.transpose();
  standardize(matrix);
  if (covariance) matrix = deviations.asDiagonal() * matrix * deviations.asDiagonal();
  return std::max(largest / 10, 1.0);
}

/// Returns the magnification: the largest diagonal entry of the inverse, a variable's variance inflation factor.
double make_partial(Eigen::MatrixXd& matrix) {
  standardize(matrix);
  const Eigen::LLT<Eigen::MatrixXd> cholesky(matrix);
  matrix.setIdentity();
  cholesky.solveInPlace(matrix);
  const double largest = matrix.diagonal().maxCoeff();
  standardize(matrix);
  matrix *= -1;
  matrix.diagonal().setOnes();
  return largest;
}

}  // namespace

Shrinking find_shrinking(const Job& job, Recomputer& statistic) {
  if (!job.function.shrink) return {};
  const std::optional<double> given = job.function.shrink->amount;
  return {given ? *given : ledoit_wolf(job, statistic),
          job.method == Method::covariance ? mean_variance(job, statistic) : 1};
}

WholeMatrix::WholeMatrix(const Job& job, Recomputer& statistic, const Shrinking& shrinking)
    : values(job.rows(), job.rows()) {
  statistic.for_each_pair_block([&](const PairBlock& block) {
    for (Index i = block.rows.begin; i < block.rows.end; ++i) {
      for (Index j = std::max(i, block.columns.begin); j < block.columns.end; ++j) {
        values(i, j) = values(j, i) = block(i, j).r;
      }
    }
  });
  if (job.function.repair) magnification *= repair(values, job.method == Method::covariance);
  values *= 1 - shrinking.amount;
  values.diagonal().array() += shrinking.amount * shrinking.target;
  if (job.function.partial) magnification *= make_partial(values);
  // These steps work in float64 whatever the result's type, so beside float32's promise they add nothing.
  if (job.precision == Precision::f32) magnification = std::max(magnification * 2e-8, 1.0);
}

}  // namespace corr::reference
