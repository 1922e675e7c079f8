#include <fmt/core.h>

#include <cmath>
#include <mutex>

#include "model/function.hpp"
#include "reference/findings.hpp"
#include "reference/recomputer.hpp"
#include "reference/significance.hpp"
#include "reference/validate.hpp"

namespace corr::reference {

Validation validate_connectivities(const Job& job, const Effort& effort, MatrixView<const double> connectivities) {
  // A sample's partners cost it two calls of pow() for each power.
  constexpr std::size_t most_sampled_rows = 32;
  Recomputer recomputer(job, effort.threads, effort.memory_bytes / 2);
  std::vector<Index> rows = recomputer.rows_to_check(effort.coverage);
  if (effort.coverage == Coverage::sample && rows.size() > most_sampled_rows) {
    rows = spread_sample(job.rows(), most_sampled_rows);
  }
  const std::vector<double> powers = powers_to_try(job.function);
  const double tolerance = tolerance_of(job.precision);
  std::vector<Interval> bounds(rows.size() * powers.size(), Interval{0, 0});
  std::mutex mutex;
  const auto add_block = [&](const PairBlock& block) {
    for (Index i = block.rows.begin; i < block.rows.end; ++i) {
      for (std::size_t column = 0; column < powers.size(); ++column) {
        Interval sum{0, 0};
        for (Index j = block.columns.begin; j < block.columns.end; ++j) {
          const Pair& base = block(i, j);
          if (j == rows[i] || std::isnan(base.r)) continue;
          sum.low += std::pow(std::max(base.r - tolerance * base.scale, 0.0), powers[column]);
          sum.high += std::pow(base.r + tolerance * base.scale, powers[column]);
        }
        const std::lock_guard lock(mutex);
        bounds[i * powers.size() + column].low += sum.low;
        bounds[i * powers.size() + column].high += sum.high;
      }
    }
  };
  recomputer.for_each_block(rows, indices_in({0, job.partners()}), Recomputer::Skip::nothing, add_block);

  Validation found;
  found.pairs = std::ssize(rows) * job.partners();
  for (Index cell = 0; cell < std::ssize(bounds); ++cell) {
    const Index row = rows[cell / connectivities.columns];
    const double k = connectivities(row, cell % connectivities.columns);
    const auto [low, high] = bounds[cell];
    // High powers of small values underflow float32.
    constexpr double underflow = 1e-30;
    if (!(k + underflow >= low && k <= high)) {
      found.passed = false;
      found.summary = fmt::format(
          "validation failed: the connectivity of variable {} at power {} is {}, but should be from {} to {}",
          describe_variable(job.left->info(), row), powers[cell % connectivities.columns], k, low, high);
      return found;
    }
    found.max_error = std::max(found.max_error, std::abs(k - (low + high) / 2) / static_cast<double>(job.partners()));
  }
  found.summary = fmt::format("validation passed: {} pairs recomputed, for the connectivities of {} variables",
                              found.pairs, rows.size());
  return found;
}

}  // namespace corr::reference
