#include "cpu/orthonormal_basis.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/heartbeat.hpp"
#include "core/one_thread.hpp"
#include "cpu/vectorized.hpp"

namespace corr::cpu {
namespace {

/// Sums four stretches side by side, since in one chain each addition would wait for the last.
template <class Term>
double total_by_quarters(Index count, Term term) {
  const Index quarter = count / 32 * 8;
  const auto four = [=](Index k) {
    return (term(k) + term(k + quarter)) + (term(k + 2 * quarter) + term(k + 3 * quarter));
  };
  const auto rest = [=](Index k) { return term(k + 4 * quarter); };
  return OneThread{}.total(quarter, four) + OneThread{}.total(count - 4 * quarter, rest);
}

/// `weights` may be null.
double weighted_dot(const double* a, const double* b, const double* weights, Index count) {
  if (weights == nullptr) return total_by_quarters(count, [=](Index k) { return a[k] * b[k]; });
  return total_by_quarters(count, [=](Index k) { return weights[k] * a[k] * b[k]; });
}

void subtract_multiple(double share, const double* column, double* values, Index count) {
  OneThread{}.each(count, [=](Index k) { values[k] -= share * column[k]; });
}

/// Adds a multiple of the column as if in twice the precision: the rounding error of each product and each sum is
/// found exactly, and kept apart.
void add_exactly(double factor, const double* column, double* sums, double* errors, Index count) {
  OneThread{}.each(count, [=](Index k) {
    // As an fma, so that the compiler cannot fuse it into the sum.
    const double product = std::fma(factor, column[k], 0.0);
    const double sum = sums[k] + product;
    const double added = sum - sums[k];
    errors[k] += std::fma(factor, column[k], -product) + (sums[k] - (sum - added)) + (product - added);
    sums[k] = sum;
  });
}

/// Gram-Schmidt, which also keeps each column's coefficients in terms of the regressors. Where most of a regressor
/// cancels, those give the rest again without the rounding errors of what cancelled.
class GramSchmidt {
 public:
  GramSchmidt(Index observations, math::Weights weights, std::vector<double>& columns)
      : observations_(observations), weights_(weights), columns_(columns) {}

  /// Does nothing for a regressor that those before it span.
  void add(std::vector<double> regressor) {
    scale_to_one(regressor);
    Candidate next{regressor, std::vector<double>(taken_.size() + 1)};
    next.coefficients.back() = 1;
    sizes_.push_back(norm(regressor));
    taken_.push_back(std::move(regressor));

    // Subtracting a constant rounds only relative to the result, so an offset calls for no second try.
    project_out(next, std::min<Index>(count(), 1));
    const double about_mean = norm(next.values);
    project_out(next, count());
    if (const double left = norm(next.values); left < about_mean / 4) {
      if (is_rounding(next, left)) return forget_last();
      next.values = combine_exactly(next.coefficients);
      project_out(next, count());
    }
    const double left = norm(next.values);
    if (is_rounding(next, left)) return forget_last();
    const double scale = 1 / left;
    for (double& value : next.values) value *= scale;
    columns_.insert(columns_.end(), next.values.begin(), next.values.end());
    for (double& coefficient : next.coefficients) coefficient *= scale;
    coefficients_.push_back(std::move(next.coefficients));
  }

 private:
  struct Candidate {
    std::vector<double> values;
    /// The values are this combination of the regressors that were taken.
    std::vector<double> coefficients;
  };

  [[nodiscard]] Index count() const { return std::ssize(coefficients_); }

  /// By a power of two, which changes no digit.
  static void scale_to_one(std::vector<double>& values) {
    const double largest = OneThread{}.largest(std::ssize(values), [&](Index k) { return std::abs(values[k]); });
    const double scale = largest > 0 ? std::ldexp(1.0, -std::max(std::ilogb(largest), -1000)) : 1;
    for (double& value : values) value *= scale;
  }

  [[nodiscard]] double dot(const double* a, const double* b) const {
    return vectorized<weighted_dot>(a, b, weights_.values, observations_);
  }

  [[nodiscard]] double norm(const std::vector<double>& values) const {
    return std::sqrt(dot(values.data(), values.data()));
  }

  void project_out(Candidate& next, Index first_columns) const {
    double* values = next.values.data();
    for (Index j = 0; j < first_columns; ++j) {
      const double* column = columns_.data() + j * observations_;
      const double share = dot(column, values);
      vectorized<subtract_multiple>(share, column, values, observations_);
      for (Index i = 0; i <= j; ++i) next.coefficients[i] -= share * coefficients_[j][i];
    }
  }

  /// Whether what is left could stem from the last digits of the regressors, of which text files often have only 15.
  [[nodiscard]] bool is_rounding(const Candidate& next, double left) const {
    double parts = 0;
    for (std::size_t i = 0; i < sizes_.size(); ++i) parts += std::abs(next.coefficients[i]) * sizes_[i];
    return left <= 2e-14 * parts;
  }

  [[nodiscard]] std::vector<double> combine_exactly(const std::vector<double>& coefficients) const {
    std::vector<double> sums(observations_);
    std::vector<double> errors(observations_);
    for (std::size_t i = 0; i < taken_.size(); ++i) {
      vectorized<add_exactly>(coefficients[i], taken_[i].data(), sums.data(), errors.data(), observations_);
    }
    for (Index k = 0; k < observations_; ++k) sums[k] += errors[k];
    return sums;
  }

  void forget_last() {
    taken_.pop_back();
    sizes_.pop_back();
  }

  Index observations_;
  math::Weights weights_;
  std::vector<double>& columns_;
  /// For each column: the regressor that brought it, that one's norm, and the column in terms of those so far.
  Regressors taken_;
  std::vector<double> sizes_;
  Regressors coefficients_;
};

}  // namespace

Regressors trends(std::span<const Index> positions, Index degree) {
  const auto [first, last] = std::ranges::minmax(positions);
  Regressors chebyshev(degree, std::vector<double>(positions.size()));
  for (std::size_t k = 0; k < positions.size(); ++k) {
    const long double x = static_cast<long double>(2 * positions[k] - first - last) / std::max<Index>(last - first, 1);
    long double before = 1;
    long double current = x;
    for (std::vector<double>& polynomial : chebyshev) {
      polynomial[k] = static_cast<double>(current);
      current = 2 * x * current - std::exchange(before, current);
    }
  }
  return chebyshev;
}

RegressionBasis orthonormal_basis(Regressors regressors, Index observations, math::Weights weights) {
  std::vector<double> columns;
  columns.reserve(std::min(std::ssize(regressors) + 1, observations) * observations);
  GramSchmidt process(observations, weights, columns);
  process.add(std::vector<double>(observations, 1));
  for (std::vector<double>& regressor : regressors) {
    if (std::ssize(columns) == observations * observations) break;
    Heartbeat::beat();
    process.add(std::move(regressor));
  }
  return {std::move(columns), observations};
}

}  // namespace corr::cpu
