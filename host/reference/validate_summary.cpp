#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <corr/names.hpp>
#include <mutex>

#include "reference/findings.hpp"
#include "reference/recomputer.hpp"
#include "reference/strength.hpp"
#include "reference/validate.hpp"

namespace corr::reference {
namespace {

/// The sums over one variable's partners: the least and the greatest of any result that keeps the accuracy promise.
class PartnerSums {
 public:
  void add(const Pair& pair, const Job& job) {
    const double error = tolerance_of(job.precision) * pair.scale;
    const Interval strength = strength_bounds(pair, job.selection.sign, tolerance_of(job.precision));
    const bool surely = is_strong_enough(strength.low, job.selection);
    ++partners_;
    if (surely) {
      add_to(Summary::degree, 1, 1);
      add_to(Summary::strength, strength.low, strength.high);
    } else if (is_strong_enough(strength.high, job.selection)) {
      add_to(Summary::degree, 0, 1);
      add_to(Summary::strength, std::min(strength.low, 0.0), std::max(strength.high, 0.0));
    }
    const auto z = [](double r) { return std::atanh(std::clamp(r, -fisher_limit, fisher_limit)); };
    add_to(Summary::mean, pair.r - error, pair.r + error);
    add_to(Summary::mean_z, z(pair.r - error), z(pair.r + error));
    add_to(Summary::rms, std::pow(std::max(std::abs(pair.r) - error, 0.0), 2), std::pow(std::abs(pair.r) + error, 2));
    scales_ += pair.scale;
  }

  /// NaN for a mean of no partners.
  [[nodiscard]] Interval bounds(Summary summary) const {
    const Sum& sum = sums_.at(static_cast<std::size_t>(summary));
    if (summary == Summary::degree || summary == Summary::strength) return sum.over(1);
    const Interval mean = sum.over(partners_);
    return summary == Summary::rms ? Interval{std::sqrt(mean.low), std::sqrt(mean.high)} : mean;
  }

  /// What an error of the mean is measured against.
  [[nodiscard]] double mean_scale() const { return scales_ / static_cast<double>(partners_); }

 private:
  struct Sum {
    long double low = 0;
    long double high = 0;

    [[nodiscard]] Interval over(Index count) const {
      return {static_cast<double>(low / count), static_cast<double>(high / count)};
    }
  };

  void add_to(Summary summary, double low, double high) {
    Sum& sum = sums_.at(static_cast<std::size_t>(summary));
    sum.low += low;
    sum.high += high;
  }

  std::array<Sum, names_of<Summary>.size()> sums_;
  Index partners_ = 0;
  double scales_ = 0;
};

bool is_within(double value, Interval bounds, Summary summary, Precision precision) {
  if (std::isnan(bounds.low)) return std::isnan(value);
  // A bound may be met exactly, as z's is at r = 1, and adding up then rounds past it.
  const double rounding = summary == Summary::degree ? 0 : tolerance_of(precision) * std::abs(value) / 10;
  return value + rounding >= bounds.low && value - rounding <= bounds.high;
}

}  // namespace

Validation validate_summary(const Job& job, const Effort& effort, MatrixView<const double> summaries) {
  Recomputer recomputer(job, effort.threads, effort.memory_bytes / 2);
  const std::vector<Index> rows = recomputer.rows_to_check(effort.coverage);
  std::vector<PartnerSums> sums(rows.size());
  std::vector<std::mutex> locks(std::min<std::size_t>(rows.size(), 256));
  std::atomic<Index> pairs = 0;
  recomputer.for_each_block(rows, indices_in({0, job.partners()}), Recomputer::Skip::nothing,
                            [&](const PairBlock& block) {
                              for (Index i = block.rows.begin; i < block.rows.end; ++i) {
                                const std::lock_guard lock(locks[i % locks.size()]);
                                for (Index j = block.columns.begin; j < block.columns.end; ++j) {
                                  if (!std::isnan(block(i, j).r) && !(job.symmetric && j == rows[i]))
                                    sums[i].add(block(i, j), job);
                                }
                              }
                              pairs += block.rows.size() * block.columns.size();
                            });

  Validation found;
  found.pairs = pairs;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (Index column = 0; column < summaries.columns; ++column) {
      const Summary summary = job.selection.summary[column];
      const double value = summaries(rows[i], column);
      const Interval bounds = sums[i].bounds(summary);
      if (!is_within(value, bounds, summary, job.precision)) {
        found.passed = false;
        found.summary =
            fmt::format("validation failed: the {} of variable {} is {}, but should be from {} to {}", name_of(summary),
                        describe_variable(job.left->info(), rows[i]), value, bounds.low, bounds.high);
        return found;
      }
      if (summary != Summary::mean || std::isnan(value) || sums[i].mean_scale() == 0) continue;
      found.max_error =
          std::max(found.max_error, std::abs(value - (bounds.low + bounds.high) / 2) / sums[i].mean_scale());
    }
  }
  found.summary = fmt::format("validation passed: {} pairs recomputed, for the summaries of {} variables", found.pairs,
                              rows.size());
  return found;
}

}  // namespace corr::reference
