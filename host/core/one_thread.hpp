#pragma once

#include <algorithm>
#include <corr/matrix.hpp>
#include <limits>

namespace corr {

/// The team, in the sense of kernels/math/residuals.hpp, that one thread makes with its vector instructions.
struct OneThread {
  /// Runs are summed apart, so that rounding errors do not grow with the length of a row.
  template <class Term>
  [[nodiscard]] double total(Index count, Term term) const {
    constexpr Index run = 1024;
    long double all = 0;
    for (Index first = 0; first < count; first += run) {
      const Index last = std::min(count, first + run);
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (Index k = first; k < last; ++k) sum += term(k);
      all += sum;
    }
    return static_cast<double>(all);
  }

  template <class Term>
  [[nodiscard]] double largest(Index count, Term term) const {
    double most = -std::numeric_limits<double>::infinity();
#pragma omp simd reduction(max : most)
    for (Index k = 0; k < count; ++k) {
      const double value = term(k);
      most = value > most ? value : most;
    }
    return most;
  }

  template <class Visit>
  void each(Index count, Visit visit) const {
#pragma omp simd
    for (Index k = 0; k < count; ++k) visit(k);
  }

  template <class Test>
  void list(Index count, Test test, double* out) const {
    for (Index k = 0; k < count; ++k) {
      if (test(k)) *out++ = static_cast<double>(k);
    }
  }
};

}  // namespace corr
