#include "source/normalization.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <corr/error.hpp>
#include <utility>

namespace corr {
namespace {

double median_of_positive(std::vector<double> totals) {
  std::erase(totals, 0.0);
  if (totals.empty()) return 1;
  std::ranges::sort(totals);
  return totals[(totals.size() - 1) / 2] / 2 + totals[totals.size() / 2] / 2;
}

}  // namespace

SampleFactors sample_factors(const Normalization& normalization, const SourceInfo& info, const Tallies& tallies) {
  SampleFactors factors{.clr = normalization.kind == Normalization::Kind::clr, .amounts = {}};
  const Index length = info.variables_are_cells ? info.columns : info.rows;
  for (const math::Tally& sample : info.variables_are_cells ? tallies.variables : tallies.observations) {
    if (!std::isfinite(sample.total)) {
      throw InputError(fmt::format("{}: a total for {} is too large for float64; rescale the values", info.name,
                                   mention("normalize")));
    }
    factors.amounts.push_back(factors.clr ? sample.total / std::max<double>(length - sample.gaps, 1) : sample.total);
  }
  const bool median = normalization.kind == Normalization::Kind::median;
  factors.target = median ? median_of_positive(factors.amounts) : normalization.total;
  return factors;
}

NormalizedSource::NormalizedSource(const Source& original, SampleFactors factors, bool keeps_ties)
    : original_(original), factors_(std::move(factors)), info_(original.info()) {
  info_.type = Precision::f64;
  const Encoding stored = original.encoding();
  const auto* counts = std::get_if<SparseEncoding>(&stored);
  if (counts == nullptr || factors_.clr || counts->log2p1 || !counts->observation_scales.empty()) return;
  SparseEncoding& sparse = encoding_.emplace<SparseEncoding>(*counts);
  if (keeps_ties || info_.variables_are_cells) {
    sparse.type = ElementType::f64;
    return;
  }
  for (const double total : factors_.amounts) scales_.push_back(total > 0 ? factors_.target / total : 1);
  sparse.observation_scales = scales_;
}

double NormalizedSource::normalized(Index row, Index column, double count) const {
  if (!scales_.empty()) return count * scales_[column];
  const double amount = factors_.amounts[info_.variables_are_cells ? row : column];
  if (factors_.clr) return (count == 0 ? 0 : std::log1p(count)) - amount;
  return math::share_of_total(count, amount, factors_.target);
}

void NormalizedSource::read(Range rows, Range columns, void* out, Index stride) const {
  const MatrixView<double> values{static_cast<double*>(out), rows.size(), columns.size(), stride};
  read_doubles(original_, rows, columns, values.data, stride);
  for (Index i = 0; i < values.rows; ++i) {
    double* row = values.row(i);
    for (Index j = 0; j < values.columns; ++j) row[j] = normalized(rows.begin + i, columns.begin + j, row[j]);
  }
}

void NormalizedSource::read_entries(Range rows, Range columns, const EntryConsumer& consume) const {
  if (!scales_.empty()) return original_.read_entries(rows, columns, consume);
  constexpr Index at_once = 1024;
  std::vector<SparseEntry> scaled;
  original_.read_entries(rows, columns, [&](std::span<const SparseEntry> entries) {
    const Range all{0, std::ssize(entries)};
    for (Index index = 0; index < all.pieces(at_once); ++index) {
      const Range some = all.piece(index, at_once);
      scaled.assign(entries.begin() + some.begin, entries.begin() + some.end);
      for (SparseEntry& entry : scaled) entry.value = normalized(entry.row, entry.column, entry.value);
      consume(scaled);
    }
  });
}

}  // namespace corr
