#pragma once

#include "math/common.hpp"

// What a pass over an input adds up before the job, for normalizing and for choosing variables.
namespace corr::math {

/// What a tally adds up: nothing, or counts, which cannot be negative, or ln(1 + count).
enum class Summand { none, count, log_count };

/// Of one variable or one observation.
struct Tally {
  double total = 0;
  std::int32_t gaps = 0;
  std::int32_t nonzero = 0;

  CORR_HOST_DEVICE static Tally of(double value, Summand summand) {
    if (!std::isfinite(value)) return {.gaps = 1};
    if (value == 0) return {};
    return {.total = summand == Summand::log_count ? std::log1p(value) : value, .nonzero = 1};
  }
  CORR_HOST_DEVICE void add(const Tally& other) {
    total += other.total;
    gaps += other.gaps;
    nonzero += other.nonzero;
  }
};

/// Of one variable. The sums are about its first value, so that a large offset does not cancel.
struct Scatter {
  double origin = 0;
  double sum = 0;
  double squares = 0;
  std::int32_t present = 0;
  std::int32_t gaps = 0;
  std::int32_t nonzero = 0;

  CORR_HOST_DEVICE void add(double value) {
    if (!std::isfinite(value)) {
      ++gaps;
      return;
    }
    if (present++ == 0) origin = value;
    sum += value - origin;
    squares += (value - origin) * (value - origin);
    nonzero += value != 0 ? 1 : 0;
  }

  CORR_HOST_DEVICE void add(const Scatter& other) {
    if (present == 0) origin = other.origin;
    const double step = other.present > 0 ? other.origin - origin : 0;
    squares += other.squares + step * (2 * other.sum + step * other.present);
    sum += other.sum + step * other.present;
    present += other.present;
    gaps += other.gaps;
    nonzero += other.nonzero;
  }

  /// With n - 1. It is -1 for fewer than two values, and infinite where their squares overflow.
  [[nodiscard]] CORR_HOST_DEVICE double variance() const {
    if (present < 2) return -1;
    return std::isfinite(squares) ? std::fmax(squares - sum / present * sum, 0.0) / (present - 1) : infinity;
  }
};

/// A count, normalized by its sample's total to `target`. Dividing first keeps equal shares equal, for the ranks.
CORR_HOST_DEVICE double share_of_total(double count, double total, double target) {
  return total > 0 ? count / total * target : count;
}

}  // namespace corr::math
