#pragma once

#include <Eigen/Core>

#include "reference/recomputer.hpp"

// The functions that depend on all of the statistic's matrix.
namespace corr::reference {

/// The amount of a job's shrinkage, and the mean of the diagonal that it moves towards.
struct Shrinking {
  double amount = 0;
  double target = 1;

  [[nodiscard]] double operator()(double value, bool on_diagonal) const {
    return (1 - amount) * value + (on_diagonal ? amount * target : 0);
  }
};

/// `statistic` recomputes the job without its function.
Shrinking find_shrinking(const Job& job, Recomputer& statistic);

/// The matrix after repair, shrinkage and partial correlation.
struct WholeMatrix {
  WholeMatrix(const Job& job, Recomputer& statistic, const Shrinking& shrinking);

  Eigen::MatrixXd values;
  /// How much these steps magnify an error of the statistic.
  double magnification = 1;
};

}  // namespace corr::reference
