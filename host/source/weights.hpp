#pragma once

#include <span>
#include <vector>

#include "math/weights.hpp"

namespace corr {

/// Owns the weights of a job's observations.
class ObservationWeights {
 public:
  /// `logs` are to base 2, and `values` the weights themselves where they were given as such, or else empty.
  ObservationWeights(std::span<const double> logs, std::span<const double> values);

  [[nodiscard]] Index size() const { return std::ssize(arrays_) / 3; }
  /// All arrays in one, for a backend to copy.
  [[nodiscard]] std::span<const double> arrays() const { return arrays_; }
  [[nodiscard]] math::Weights view() const { return view_of(arrays_.data()); }
  [[nodiscard]] math::Weights view_of(const double* copy) const { return {copy, copy + size(), copy + 2 * size()}; }

  /// Over all observations: sum(w), sum(w^2), and what a weighted covariance divides by, sum(w) - sum(w^2) / sum(w).
  [[nodiscard]] double total() const { return total_; }
  [[nodiscard]] double squares() const { return squares_; }
  [[nodiscard]] double divisor() const { return divisor_; }

 private:
  std::vector<double> arrays_;
  double total_ = 0;
  double squares_ = 0;
  double divisor_ = 0;
};

}  // namespace corr
