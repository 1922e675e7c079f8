#pragma once

#include <functional>
#include <vector>

#include "core/thread_pool.hpp"
#include "functions/solver.hpp"

namespace corr {

/// A job's whole matrix in float64, and the steps that change it. They keep only the upper triangle up to date.
class HeldMatrix {
 public:
  /// Fills `out` with the cosines of the source's rows.
  using Cosines = std::function<void(const Source& source, const Outputs& out)>;

  /// It allocates nothing yet.
  HeldMatrix(const Job& job, ThreadPool& pool) : job_(job), pool_(pool) {}

  /// The most that it holds at once.
  static Index most_bytes(const Job& job);

  /// Returns where the statistic goes.
  Outputs allocate();
  [[nodiscard]] const Matrix<double>& values() const { return values_; }

  void repair(Solver& solver, const Cosines& cosines);
  void shrink(double amount, double mean_diagonal);
  /// Throws InputError if the matrix has no inverse that could be trusted.
  void make_partial(Solver& solver);

  /// Whether repair() left variances of 0, which no Cholesky factorization takes.
  [[nodiscard]] bool lacks_variance() const { return lacks_variance_; }

 private:
  template <class Visit>
  void for_rows(Visit visit);
  [[nodiscard]] std::vector<double> diagonal() const;
  [[nodiscard]] double least_eigenvalue(double largest) const;
  /// Returns whether any pair was NaN. Those become 0, and the diagonal 1.
  bool to_correlations(const std::vector<double>& variances);
  void to_covariances(const std::vector<double>& variances);
  [[noreturn]] void refuse_singular() const;

  const Job& job_;
  ThreadPool& pool_;
  Matrix<double> values_;
  bool raised_eigenvalues_ = false;
  bool lacks_variance_ = false;
  bool shrunk_ = false;
};

}  // namespace corr
