#include "reference/family.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <numeric>

#include "reference/findings.hpp"

namespace corr::reference {
namespace {

/// A bin is the exponent and the first 7 bits of the mantissa: under 1% wide.
constexpr int dropped_bits = 52 - 7;

Index bin_of(double p) { return std::bit_cast<Index>(std::abs(p)) >> dropped_bits; }
double start_of(Index bin) { return std::bit_cast<double>(bin << dropped_bits); }

/// Benjamini-Hochberg on a histogram, with each bin's p-values at its start (offset 0) or end (offset 1).
std::vector<double> q_of_bins(std::vector<Index> counts, Index family, Index offset) {
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  std::vector<double> q(counts.size());
  double least = 1;
  for (Index bin = std::ssize(counts) - 1; bin >= 0; --bin) {
    const auto rank = static_cast<double>(std::max<Index>(counts[bin], 1));
    least = std::min(least, start_of(bin + offset) * static_cast<double>(family) / rank);
    q[bin] = least;
  }
  return q;
}

}  // namespace

Family::Family(const Job& job, double level, Recomputer& recomputer) {
  const double tolerance = tolerance_of(job.precision);
  std::vector<Index> at_least_p(bin_of(1) + 1);
  std::vector<Index> at_most_p(at_least_p.size());
  std::atomic<Index> size = 0;
  const auto count = [&](const PairBlock& block) {
    Index members = 0;
    for (Index i = block.rows.begin; i < block.rows.end; ++i) {
      for (Index j = std::max(block.columns.begin, job.symmetric ? i + 1 : 0); j < block.columns.end; ++j) {
        if (std::isnan(block(i, j).r)) continue;
        ++members;
        if (is_clearly_insignificant(job.method, block(i, j), tolerance, level)) continue;
        const Interval p = p_value_bounds(job.method, block(i, j), tolerance);
        ++std::atomic_ref(at_least_p[bin_of(p.low)]);
        ++std::atomic_ref(at_most_p[bin_of(p.high)]);
      }
    }
    size += members;
  };
  recomputer.for_each_pair_block(count);
  low_ = q_of_bins(std::move(at_least_p), size, 0);
  high_ = q_of_bins(std::move(at_most_p), size, 1);
}

Interval Family::q_bounds(double p) const {
  constexpr double rounding = 1e-12;
  return {low_[bin_of(p)] * (1 - rounding), std::min(high_[bin_of(p)] * (1 + rounding), 1.0)};
}

}  // namespace corr::reference
