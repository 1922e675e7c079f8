#pragma once

#include "math/own_values.hpp"

// A row's least-squares residuals, in five steps. A backend does the second and the fourth, for many rows at once:
//
//     1. write_deviations      d = x - mean, and 0 in the gaps
//     2.                       c = Q' W d, with the basis Q and the weights W
//     3. OwnFit::adjust        for a row with gaps, on whose observations Q is not orthonormal
//     4.                       d -= Q c
//     5. finish_residuals
namespace corr::math {

/// Columns that are orthonormal under the weights. The first is constant.
struct Basis {
  const double* values = nullptr;
  Index count = 0;
  Index observations = 0;

  CORR_HOST_DEVICE const double* operator[](Index column) const { return values + column * observations; }
  /// How many doubles an OwnFit works in.
  [[nodiscard]] CORR_HOST_DEVICE Index fit_scratch() const { return count * (count + 3) + 2 * observations; }
};

template <class Team, class Row>
CORR_HOST_DEVICE void write_deviations(const Team& team, Row row, Index columns, const OwnValues& own, double* out) {
  team.each(columns, [=, centring = own.stats.centring](Index k) {
    const double value = row[k];
    out[k] = is_value(value) ? centring.deviation(value) : 0;
  });
}

/// The fit of a row with gaps over its own observations.
template <class Team, class Row, class AnyWeights>
class OwnFit {
 public:
  CORR_HOST_DEVICE OwnFit(const Team& team, Row row, const OwnValues& own, const Basis& basis, AnyWeights weights,
                          double* scratch)
      : team_(team),
        row_(row),
        own_(own),
        basis_(basis),
        weights_(weights),
        size_(static_cast<int>(basis.count)),
        square_(scratch),
        shares_(square_ + basis.count * basis.count),
        solved_(shares_ + size_),
        norms_(solved_ + size_),
        candidate_(norms_ + size_),
        own_weights_(candidate_ + basis.observations) {}

  /// Changes the coefficients, or the deviations too, so that the fourth step leaves the residuals.
  CORR_HOST_DEVICE void adjust(double* deviations, double* coefficients) {
    if (own_.stats.norm > 0 && factor_gram_matrix()) return solve(coefficients);
    team_.each(size_, [=](Index j) { coefficients[j] = 0; });
    if (own_.stats.norm == 0) return;
    orthonormalize();
    if (found_ >= own_.stats.present) return team_.each(basis_.observations, [=](Index k) { deviations[k] = 0; });
    project_out(deviations, size_);
    project_out(deviations, size_);
  }

 private:
  [[nodiscard]] CORR_HOST_DEVICE double& at(Index row, Index column) const { return square_[row * size_ + column]; }

  /// Without its gaps the basis has the Gram matrix I - sum of w q q' over them, which costs little for few gaps. This
  /// factors it as L D L', and leaves D on the diagonal and the inverse of L below. It gives up where the gaps hold
  /// most of some column, as the normal equations then lose digits.
  CORR_HOST_DEVICE bool factor_gram_matrix() const {
    constexpr double least_pivot = 0.1;
    const Index gaps = basis_.observations - own_.stats.present;
    team_.list(
        basis_.observations, [row = row_](Index k) { return !is_value(row[k]); }, candidate_);
    team_.each(size_ * size_, [&](Index cell) {
      const int i = static_cast<int>(cell) / size_;
      const int j = static_cast<int>(cell) % size_;
      double product = i == j ? 1 : 0;
      for (Index gap = 0; gap < gaps && i <= j; ++gap) {
        const auto k = static_cast<Index>(candidate_[gap]);
        product -= weights_[k] * basis_[i][k] * basis_[j][k];
      }
      at(i, j) = product;
    });
    for (int step = 0; step < size_; ++step) {
      if (!(at(step, step) > least_pivot)) return false;
      const double inverse = 1 / at(step, step);
      team_.each(size_, [&](Index j) {
        const double above = (j == step ? 1 : at(step, j)) * inverse;
        const Index last = j <= step ? size_ - 1 : j;
        for (Index i = step + 1; i <= last; ++i) at(i, j) -= at(step, i) * above;
      });
    }
    return true;
  }

  CORR_HOST_DEVICE void solve(double* coefficients) const {
    team_.each(size_, [&](Index i) {
      double sum = coefficients[i];
      for (Index j = 0; j < i; ++j) sum += at(i, j) * coefficients[j];
      solved_[i] = sum / at(i, i);
    });
    team_.each(size_, [&](Index j) {
      double sum = solved_[j];
      for (Index i = j + 1; i < size_; ++i) sum += at(i, j) * solved_[i];
      coefficients[j] = sum;
    });
  }

  /// Gram-Schmidt over the row's own observations. Each row of the square becomes a combination of the basis that is
  /// orthonormal there. A column of which only rounding is left, such as that of a batch that the row lacks, adds none.
  CORR_HOST_DEVICE void orthonormalize() {
    constexpr double rounding = 1e-13;
    team_.each(basis_.observations,
               [&](Index k) { own_weights_[k] = is_value(row_[k]) ? weights_.among(k, own_.top) : 0; });
    const double of_constant = std::sqrt(dot(basis_[0], basis_[0]));
    for (int column = 0; column < size_; ++column) {
      const double* values = basis_[column];
      set(norms_[column], std::fmax(std::sqrt(dot(values, values)), of_constant));
      team_.each(basis_.observations, [=, to = candidate_](Index k) { to[k] = values[k]; });
      team_.each(size_, [&](Index j) { at(found_, j) = j == column ? 1 : 0; });
      for (int pass = 0; pass < 2; ++pass) {
        project_out(candidate_, column);
        team_.each(column, [&](Index j) { at(found_, j) -= shares_[j]; });
      }
      const double left = std::sqrt(dot(candidate_, candidate_));
      const double parts = team_.total(column + 1, [&](Index j) { return std::fabs(at(found_, j)) * norms_[j]; });
      if (!(left > rounding * parts)) continue;
      team_.each(size_, [&](Index j) { at(found_, j) /= left; });
      ++found_;
    }
  }

  /// Takes from the values what the combinations so far explain, which involve only the first `columns`. It leaves in
  /// `shares_` how much of each column that was.
  CORR_HOST_DEVICE void project_out(double* values, int columns) const {
    for (int j = 0; j < columns; ++j) set(shares_[j], dot(basis_[j], values));
    team_.each(found_, [&](Index i) {
      double sum = 0;
      for (int j = 0; j < columns; ++j) sum += at(i, j) * shares_[j];
      solved_[i] = sum;
    });
    team_.each(columns, [&](Index j) {
      double sum = 0;
      for (int i = 0; i < found_; ++i) sum += at(i, j) * solved_[i];
      shares_[j] = sum;
    });
    for (int j = 0; j < columns; ++j) {
      team_.each(basis_.observations,
                 [=, share = shares_[j], column = basis_[j]](Index k) { values[k] -= share * column[k]; });
    }
  }

  [[nodiscard]] CORR_HOST_DEVICE double dot(const double* a, const double* b) const {
    return team_.total(basis_.observations, [=, weights = own_weights_](Index k) { return weights[k] * a[k] * b[k]; });
  }

  CORR_HOST_DEVICE void set(double& place, double value) const {
    team_.each(1, [&](Index) { place = value; });
  }

  const Team& team_;
  Row row_;
  const OwnValues& own_;
  Basis basis_;
  AnyWeights weights_;
  int size_;
  int found_ = 0;
  double* square_;
  double* shares_;
  double* solved_;
  double* norms_;
  double* candidate_;
  double* own_weights_;
};

/// Gives the residuals the row's scale and gaps again. If next to nothing is left they become 0, since the rounding
/// errors of two such rows would correlate. The row may be the residuals themselves if it has no gap, or only gaps.
template <class Team, class Row, class AnyWeights>
CORR_HOST_DEVICE void finish_residuals(const Team& team, Row row, Index columns, const OwnValues& own,
                                       AnyWeights weights, double* residuals) {
  constexpr double least_share_of_norm = 1e-10;
  const double squares = team.total(columns, [=, top = own.top](Index k) {
    const double weighted = weights.among(k, top) * residuals[k] * residuals[k];
    return is_value(row[k]) ? weighted : 0;
  });
  const bool varies = own.stats.norm > 0 && std::sqrt(squares) >= least_share_of_norm * own.stats.norm;
  const double factor = own.stats.present == 0 ? not_a_number : varies ? 1 / own.stats.centring.scale : 0;
  if (factor == 1 && own.stats.present == columns) return;
  team.each(columns, [=](Index k) { residuals[k] = is_value(row[k]) ? residuals[k] * factor : not_a_number; });
}

}  // namespace corr::math
