#include "reference/mean.hpp"

#include <algorithm>
#include <cmath>

#include "model/members.hpp"
#include "reference/findings.hpp"

namespace corr::reference {
namespace {

double z_of(double r) { return std::atanh(std::clamp(r, -fisher_limit, fisher_limit)); }

struct MeanTotals {
  long double terms = 0;
  /// How far each term may be off, added up.
  long double slack = 0;
  Index count = 0;

  void add(const Pair& pair, bool of_z, double tolerance) {
    if (std::isnan(pair.r)) return;
    ++count;
    terms += of_z ? z_of(pair.r) : pair.r;
    slack += of_z ? z_of(std::abs(pair.r) + tolerance) - z_of(std::abs(pair.r) - tolerance) : tolerance * pair.scale;
  }

  [[nodiscard]] Pair mean(bool of_z, double tolerance) const {
    if (count == 0) return {};
    const auto average = static_cast<double>(terms / count);
    const auto leeway = static_cast<double>(slack / count);
    if (!of_z) return {.r = average, .scale = leeway / tolerance};
    const double moved = std::tanh(std::abs(average)) - std::tanh(std::abs(average) - leeway);
    return {.r = std::tanh(average), .scale = std::max(moved / tolerance, 1.0)};
  }
};

}  // namespace

std::vector<Pair> mean_of_members(const Job& job, Indices rows, Indices columns, Index memory_bytes) {
  const bool of_z = job.members->mean() == Mean::fisher_z;
  const double tolerance = tolerance_of(job.precision);
  const Index width = std::ssize(columns);
  std::vector<MeanTotals> totals(rows.size() * columns.size());
  const auto add_block = [&](const PairBlock& block) {
    for (Index i = block.rows.begin; i < block.rows.end; ++i) {
      for (Index j = block.columns.begin; j < block.columns.end; ++j) {
        totals[i * width + j].add(block(i, j), of_z, tolerance);
      }
    }
  };
  for (Index member = 0; member < job.members->count(); ++member) {
    const MemberJob one = job.members->job(job, member, whole_tile(job));
    Recomputer(one.job, 1, memory_bytes).for_each_block(rows, columns, Recomputer::Skip::nothing, add_block);
  }
  std::vector<Pair> means(totals.size());
  for (Index cell = 0; cell < std::ssize(means); ++cell) {
    means[cell] = totals[cell].mean(of_z, tolerance);
    const Index row = rows[cell / width];
    const bool same_row = job.symmetric ? row == columns[cell % width] : is_own_pair(job, row, columns[cell % width]);
    if (same_row && job.method != Method::covariance && totals[cell].count > 0) means[cell].r = 1;
  }
  return means;
}

}  // namespace corr::reference
