#include "functions/held_matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <corr/error.hpp>
#include <numeric>

#include "source/memory_source.hpp"

namespace corr {
namespace {

/// The trace of the inverse of a correlation matrix is at least 1 over its least eigenvalue. Rounding leaves that of a
/// singular matrix near 1e-15, and of either sign, so Cholesky's success alone proves nothing.
constexpr double largest_inverse_trace = 1e11;

template <class Function>
std::vector<double> each_of(std::vector<double> values, Function function) {
  std::transform(values.begin(), values.end(), values.begin(), function);
  return values;
}

double inverse_root(double value) { return value > 0 ? 1 / std::sqrt(value) : 0; }

}  // namespace

Index HeldMatrix::most_bytes(const Job& job) {
  // Sizes that overflow are far past any budget.
  const double cells = std::min(static_cast<double>(job.rows()) * static_cast<double>(job.partners()), 0x1p56);
  return (job.function.repair ? 3 : 1) * (static_cast<Index>(cells) + 16 * job.rows()) * Index{sizeof(double)};
}

Outputs HeldMatrix::allocate() {
  values_ = {job_.rows(), job_.partners()};
  return values_.view();
}

template <class Visit>
void HeldMatrix::for_rows(Visit visit) {
  const Range all{0, values_.rows()};
  const Index step = ceil_div(1 << 16, all.size());
  const auto visit_piece = [&](Index index, int) {
    const Range rows = all.piece(index, step);
    for (Index i = rows.begin; i < rows.end; ++i) visit(i, values_.view().row(i));
  };
  all.pieces(step) == 1 ? visit_piece(0, 0) : pool_.for_each(all.pieces(step), visit_piece);
}

std::vector<double> HeldMatrix::diagonal() const {
  std::vector<double> values(values_.rows());
  for (Index i = 0; i < values_.rows(); ++i) values[i] = values_(i, i);
  return values;
}

bool HeldMatrix::to_correlations(const std::vector<double>& variances) {
  const std::vector<double> scales = each_of(variances, inverse_root);
  std::atomic<bool> any_undefined = false;
  for_rows([&](Index i, double* row) {
    Index undefined = 0;
    for (Index j = i; j < std::ssize(scales); ++j) {
      undefined += std::isnan(row[j]) ? 1 : 0;
      row[j] = std::isnan(row[j]) ? 0 : row[j] * scales[i] * scales[j];
    }
    row[i] = 1;
    if (undefined > 0) any_undefined = true;
  });
  return any_undefined;
}

void HeldMatrix::to_covariances(const std::vector<double>& variances) {
  const std::vector<double> deviations = each_of(variances, [](double v) { return v > 0 ? std::sqrt(v) : 0; });
  for_rows([&](Index i, double* row) {
    for (Index j = i + 1; j < std::ssize(deviations); ++j) row[j] *= deviations[i] * deviations[j];
    row[i] = variances[i] > 0 ? variances[i] : 0;
  });
  lacks_variance_ = std::ranges::count(deviations, 0.0) > 0;
}

double HeldMatrix::least_eigenvalue(double largest) const {
  // Rounding the result to float32 moves its eigenvalues by up to a few times 1e-6, which would undo the repair. This
  // floor is above that, and within the promise of accuracy.
  constexpr double least_in_float32 = 1e-5;
  const bool rounded_next = job_.precision == Precision::f32 && !job_.function.shrink && !job_.function.partial;
  return std::max(1e-8 * largest, rounded_next ? least_in_float32 : 0);
}

/// With B = V sqrt(eigenvalues), the matrix is B times its transpose. Scaled to a diagonal of 1, that is the cosine of
/// B's rows, which the engine gives exactly symmetric.
void HeldMatrix::repair(Solver& solver, const Cosines& cosines) {
  const std::vector<double> variances = diagonal();
  to_correlations(variances);
  const std::vector<double> eigenvalues = solver.decompose(values_.view());
  const double least = least_eigenvalue(eigenvalues.back());
  raised_eigenvalues_ = eigenvalues.front() < least;
  for_rows([&](Index k, double* eigenvector) {
    const double root = std::sqrt(std::max(eigenvalues[k], least));
    for (Index i = 0; i < std::ssize(eigenvalues); ++i) eigenvector[i] *= root;
  });
  const Matrix<double> factor = std::move(values_);
  cosines(MemorySource(factor.view().transposed(), job_.left->info().name), allocate());
  if (job_.method == Method::covariance) to_covariances(variances);
}

void HeldMatrix::shrink(double amount, double mean_diagonal) {
  for_rows([&](Index i, double* row) {
    for (Index j = i; j < values_.columns(); ++j) row[j] *= 1 - amount;
    row[i] += amount * mean_diagonal;
  });
  shrunk_ = amount > 0;
  if (shrunk_) lacks_variance_ = false;
}

void HeldMatrix::refuse_singular() const {
  const std::string& name = job_.left->info().name;
  if (shrunk_) {
    throw InputError(fmt::format("{}: even shrunk, the matrix is not positive definite, as {} needs; raise {}{}", name,
                                 mention("partial"), mention("shrink"),
                                 job_.function.repair ? "" : ", or add " + mention("repair")));
  }
  throw InputError(
      fmt::format("{}: the matrix of {} over {} is singular or not positive definite, so it has no partial "
                  "correlations; use {} or {}",
                  name, counted(job_.rows(), "variable"), counted(job_.observations(), "observation"),
                  mention("shrink", "ledoit-wolf"), mention("shrink", "0.1")));
}

/// Partial correlations do not depend on the variables' scales, and the inverse is more accurate without them.
void HeldMatrix::make_partial(Solver& solver) {
  const std::vector<double> variances = diagonal();
  if (to_correlations(variances)) {
    throw InputError(
        fmt::format("{}: gaps or constant variables leave pairs that are NaN, so the matrix has no inverse; add {}{}",
                    job_.left->info().name, mention("repair"), shrunk_ ? "" : " and " + mention("shrink", "0.1")));
  }
  const bool was_singular = raised_eigenvalues_ && !shrunk_;
  if (was_singular || std::ranges::count(variances, 0.0) > 0 || !solver.invert(values_.view())) refuse_singular();
  const std::vector<double> precisions = diagonal();
  if (!(std::accumulate(precisions.begin(), precisions.end(), 0.0) < largest_inverse_trace)) refuse_singular();
  const std::vector<double> scales = each_of(precisions, inverse_root);
  for_rows([&](Index i, double* row) {
    for (Index j = i + 1; j < std::ssize(scales); ++j)
      row[j] = std::clamp(0 - row[j] * scales[i] * scales[j], -1.0, 1.0);
    row[i] = 1;
  });
}

}  // namespace corr
