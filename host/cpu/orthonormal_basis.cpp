#include "source/basis.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/heartbeat.hpp"
#include "core/one_thread.hpp"

namespace corr {
namespace {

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
    for (const double value : next.values) columns_.push_back(value / left);
    for (double& coefficient : next.coefficients) coefficient /= left;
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
    double largest = 0;
    for (const double value : values) largest = std::max(largest, std::abs(value));
    const double scale = largest > 0 ? std::ldexp(1.0, -std::max(std::ilogb(largest), -1000)) : 1;
    for (double& value : values) value *= scale;
  }

  [[nodiscard]] double dot(const double* a, const double* b) const {
    const OneThread thread;
    if (!weights_.given()) return thread.total(observations_, [=](Index k) { return a[k] * b[k]; });
    const double* weights = weights_.values;
    return thread.total(observations_, [=](Index k) { return weights[k] * a[k] * b[k]; });
  }

  [[nodiscard]] double norm(const std::vector<double>& values) const {
    return std::sqrt(dot(values.data(), values.data()));
  }

  void project_out(Candidate& next, Index first_columns) const {
    double* values = next.values.data();
    for (Index j = 0; j < first_columns; ++j) {
      const double* column = columns_.data() + j * observations_;
      const double share = dot(column, values);
      OneThread{}.each(observations_, [=](Index k) { values[k] -= share * column[k]; });
      for (Index i = 0; i <= j; ++i) next.coefficients[i] -= share * coefficients_[j][i];
    }
  }

  /// Whether what is left could stem from the last digits of the regressors, of which text files often have only 15.
  [[nodiscard]] bool is_rounding(const Candidate& next, double left) const {
    double parts = 0;
    for (std::size_t i = 0; i < sizes_.size(); ++i) parts += std::abs(next.coefficients[i]) * sizes_[i];
    return left <= 2e-14 * parts;
  }

  /// As if in twice the precision: the rounding error of each product and each sum is found exactly, and added last.
  [[nodiscard]] std::vector<double> combine_exactly(const std::vector<double>& coefficients) const {
    std::vector<double> sums(observations_);
    std::vector<double> errors(observations_);
    for (std::size_t i = 0; i < taken_.size(); ++i) {
      for (Index k = 0; k < observations_; ++k) {
        const double product = std::fma(coefficients[i], taken_[i][k], 0.0);
        const double sum = sums[k] + product;
        const double added = sum - sums[k];
        errors[k] += std::fma(coefficients[i], taken_[i][k], -product) + (sums[k] - (sum - added)) + (product - added);
        sums[k] = sum;
      }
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

RegressionBasis::RegressionBasis(Regressors regressors, Index observations, math::Weights weights)
    : observations_(observations) {
  values_.reserve(std::min(std::ssize(regressors) + 1, observations) * observations);
  GramSchmidt process(observations, weights, values_);
  process.add(std::vector<double>(observations, 1));
  for (std::vector<double>& regressor : regressors) {
    if (rank() + 1 == observations) break;
    Heartbeat::beat();
    process.add(std::move(regressor));
  }
}

}  // namespace corr
