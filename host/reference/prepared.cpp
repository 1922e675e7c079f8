#include "reference/prepared.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <numeric>
#include <utility>

#include "core/heartbeat.hpp"
#include "reference/pair.hpp"
#include "reference/ranks.hpp"

namespace corr::reference {
namespace {

using Long = long double;
using LongRow = std::vector<Long>;
#ifdef __SIZEOF_FLOAT128__
__extension__ using Quad = __float128;
#else
using Quad = long double;
#endif

bool is_there(Long value) { return std::isfinite(value); }

LongRow picked_from(LongRow row, const Picks& picks) {
  if (!picks) return row;
  LongRow kept;
  for (const Index place : *picks) kept.push_back(row[place]);
  return kept;
}

Long median_of(LongRow values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

LongRow present_in(LongRow row) {
  std::erase_if(row, [](Long value) { return !is_there(value); });
  return row;
}

/// 0 in the row's gaps, and at most 1 elsewhere.
LongRow own_weights(const LongRow& row, const ObservationWeights* weights) {
  LongRow own(row.size());
  const auto log_of = [&](std::size_t k) { return weights != nullptr ? weights->view().logs[k] : 0; };
  double top = -std::numeric_limits<double>::infinity();
  for (std::size_t k = 0; k < row.size(); ++k) top = is_there(row[k]) ? std::max(top, log_of(k)) : top;
  for (std::size_t k = 0; k < row.size(); ++k) own[k] = is_there(row[k]) ? std::exp2(log_of(k) - top) : 0;
  return own;
}

Long mean_of(const LongRow& row, const LongRow& weights) {
  const auto first = std::ranges::find_if(row, is_there);
  if (first == row.end()) return undefined;
  Long sum = 0;
  for (std::size_t k = 0; k < row.size(); ++k) sum += is_there(row[k]) ? weights[k] * (row[k] - *first) : 0;
  return *first + sum / std::accumulate(weights.begin(), weights.end(), Long{0});
}

template <class Real>
Real inner(const std::vector<Real>& a, const std::vector<Real>& b, const LongRow& weights) {
  Real sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += a[k] * b[k] * static_cast<Real>(weights[k]);
  return sum;
}

template <class Real>
void remove_part(std::vector<Real>& values, const std::vector<Real>& column, Real squares, const LongRow& weights) {
  const Real share = inner(values, column, weights) / squares;
  for (std::size_t k = 0; k < values.size(); ++k) values[k] -= share * column[k];
}

/// Gram-Schmidt, which takes the first column and then always the one with the largest share of its size left. It
/// ends when `takes(share, columns so far)` declines. The columns that it returns have norm 1.
template <class Real, class Takes>
std::vector<LongRow> orthonormal(const std::vector<LongRow>& given, const LongRow& weights, Long least_size,
                                 Takes takes) {
  std::vector<std::vector<Real>> rest;
  LongRow sizes;
  for (const LongRow& column : given) {
    rest.emplace_back(column.begin(), column.end());
    sizes.push_back(std::max(inner(column, column, weights), least_size));
  }
  std::vector<LongRow> found;
  while (!rest.empty()) {
    Heartbeat::beat();
    LongRow shares;
    for (std::size_t j = 0; j < rest.size() && (j == 0 || !found.empty()); ++j) {
      shares.push_back(sizes[j] > 0 ? std::sqrt(static_cast<Long>(inner(rest[j], rest[j], weights)) / sizes[j]) : 0);
    }
    const Index best = std::ranges::max_element(shares) - shares.begin();
    if (!takes(shares[best], std::ssize(found))) break;
    const std::vector<Real> column = std::move(rest[best]);
    rest.erase(rest.begin() + best);
    sizes.erase(sizes.begin() + best);
    const Real squares = inner(column, column, weights);
    for (std::vector<Real>& other : rest) remove_part(other, column, squares, weights);
    const Long norm = std::sqrt(static_cast<Long>(squares));
    for (Long& value : found.emplace_back(column.begin(), column.end())) value /= norm;
  }
  return found;
}

/// A constant, Legendre's polynomials in the positions, and the regressors.
std::vector<LongRow> columns_of(const Design& design) {
  const auto [first, last] = std::ranges::minmax(design.positions);
  std::vector<LongRow> columns(design.degree + 1, LongRow(design.positions.size(), 1));
  for (std::size_t k = 0; k < design.positions.size(); ++k) {
    const Long x = 2 * static_cast<Long>(design.positions[k] - first) / std::max<Index>(last - first, 1) - 1;
    for (Index n = 1; n <= design.degree; ++n) {
      columns[n][k] = ((2 * n - 1) * x * columns[n - 1][k] - (n > 1 ? (n - 1) * columns[n - 2][k] : 0)) / n;
    }
  }
  for (const std::vector<double>& regressor : design.regressors)
    columns.emplace_back(regressor.begin(), regressor.end());
  return columns;
}

/// Gives sums that differ only by their rounding the least of their values.
void tie_equal_sums(LongRow& sums) {
  LongRow rising = sums;
  std::ranges::sort(rising);
  for (Long& sum : sums) sum = *std::ranges::lower_bound(rising, sum * (1 - 1e-16L));
}

/// The steps up to the transform.
class ValueSteps {
 public:
  explicit ValueSteps(InputSteps steps) : steps_(std::move(steps)), info_(steps_.opened->info()) {}

  /// Visits some of the variables that the steps keep, with each one's place, and all its values as they were opened.
  template <class Visit>
  void for_each_variable(Range places, Visit visit) const {
    const auto index_of = [&](Index place) { return steps_.variables ? (*steps_.variables)[place] : place; };
    for (Index begin = places.begin, end = begin; begin < places.end; begin = end) {
      while (end < places.end && index_of(end) - index_of(begin) == end - begin) ++end;
      for_each_opened({index_of(begin), index_of(end - 1) + 1},
                      [&](Index index, const LongRow& row) { visit(begin + index - index_of(begin), index, row); });
    }
  }

  [[nodiscard]] LongRow as_read(const LongRow& opened) const { return picked_from(opened, steps_.observations); }

  /// Each step's result is a float64. So is a share before it is scaled, which decides the ties among differences.
  [[nodiscard]] LongRow transformed(Index variable, LongRow row) const {
    if (steps_.normalization.kind != Normalization::Kind::none) std::call_once(added_up_, [this] { add_up_samples(); });
    for (std::size_t k = 0; k < row.size() && !sums_.empty(); ++k) {
      const std::size_t sample = info_.variables_are_cells ? variable : k;
      if (is_clr()) {
        row[k] = std::log1p(row[k]) - sums_[sample] / counts_[sample];
      } else if (sums_[sample] > 0) {
        row[k] = static_cast<double>(row[k]) / static_cast<double>(sums_[sample]) * static_cast<double>(target_);
      }
    }
    row = as_read(row);
    const Transform transform = steps_.transform;
    if (transform == Transform::log2p1) {
      for (Long& value : row) value = static_cast<double>(std::log1p(value) / std::log(2.0L));
    } else if (transform != Transform::none) {
      for (std::size_t k = 0; k + 1 < row.size(); ++k) row[k] = change(row[k], row[k + 1]);
      row.pop_back();
    }
    return picked_from(row, steps_.transformed);
  }

 private:
  [[nodiscard]] bool is_clr() const { return steps_.normalization.kind == Normalization::Kind::clr; }

  [[nodiscard]] double change(Long before, Long after) const {
    if (!is_there(before) || !is_there(after)) return undefined;
    if (steps_.transform == Transform::diff) return static_cast<double>(after - before);
    const Long gain = (after - before) / before;
    if (steps_.transform == Transform::returns) return static_cast<double>(gain);
    return static_cast<double>(gain > -0.5L ? std::log1p(gain) : std::log(after / before));
  }

  /// Neighbours are read together, which matters for a column-major file.
  template <class Visit>
  void for_each_opened(Range variables, Visit visit) const {
    const Index height = std::max<Index>((Index{1} << 17) / info_.columns, 1);
    std::vector<double> values;
    for (Index piece = 0; piece < variables.pieces(height); ++piece) {
      Heartbeat::beat();
      const Range some = variables.piece(piece, height);
      values.resize(some.size() * info_.columns);
      read_doubles(*steps_.opened, some, {0, info_.columns}, values.data());
      for (Index i = 0; i < some.size(); ++i) {
        visit(some.begin + i, LongRow(values.begin() + i * info_.columns, values.begin() + (i + 1) * info_.columns));
      }
    }
  }

  void add_up_samples() const {
    sums_.resize(info_.variables_are_cells ? info_.rows : info_.columns);
    counts_.resize(sums_.size());
    for_each_opened({0, info_.rows}, [&](Index variable, const LongRow& row) {
      for (std::size_t k = 0; k < row.size(); ++k) {
        if (!is_there(row[k])) continue;
        const std::size_t sample = info_.variables_are_cells ? variable : k;
        sums_[sample] += is_clr() && row[k] != 0 ? std::log1p(row[k]) : row[k];
        ++counts_[sample];
      }
    });
    if (is_clr()) tie_equal_sums(sums_);
    LongRow totals = info_.variables_are_cells ? sums_ : as_read(sums_);
    std::erase(totals, 0);
    const bool by_median = steps_.normalization.kind == Normalization::Kind::median && !totals.empty();
    target_ = by_median ? median_of(totals) : steps_.normalization.total;
  }

  InputSteps steps_;
  const SourceInfo& info_;
  /// For each sample of the opened input: its total, or that of its logarithms, and how many values it has.
  mutable std::once_flag added_up_;
  mutable LongRow sums_;
  mutable std::vector<Index> counts_;
  mutable Long target_ = 0;
};

class PreparedRows final : public Source, public ZeroMadNotes {
 public:
  PreparedRows(InputSteps steps, SourceInfo prepared, RowStages stages, std::shared_ptr<const Regression> regression)
      : steps_(std::move(steps)),
        info_(std::move(prepared)),
        stages_(std::move(stages)),
        regression_(std::move(regression)),
        zero_mad_(info_.rows) {
    info_.type = Precision::f64;
    info_.column_major = false;
  }

  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  [[nodiscard]] bool had_zero_mad(Index row) const override { return zero_mad_[row]; }

  void read(Range rows, Range columns, void* out, Index stride) const override {
    // Each window of a series would have its whole rows prepared again.
    constexpr Index most_kept_cells = Index{1} << 22;
    auto* values = static_cast<double*>(out);
    if (columns.size() == info_.columns || info_.rows * info_.columns > most_kept_cells) {
      return prepare_rows(rows, columns, values, stride);
    }
    std::call_once(kept_once_, [this] {
      kept_.resize(info_.rows * info_.columns);
      prepare_rows({0, info_.rows}, {0, info_.columns}, kept_.data(), info_.columns);
    });
    for (Index row = rows.begin; row < rows.end; ++row) {
      std::copy_n(&kept_[row * info_.columns + columns.begin], columns.size(), values + (row - rows.begin) * stride);
    }
  }

 private:
  void prepare_rows(Range rows, Range columns, double* out, Index stride) const {
    steps_.for_each_variable(rows, [&](Index place, Index variable, const LongRow& opened) {
      LongRow row = steps_.transformed(variable, opened);
      if (stages_.fills_gaps) fill_gaps(row);
      if (stages_.notes_zero_mad) zero_mad_[place] = has_zero_mad(present_in(row));
      if (stages_.ranks) rank(row);
      if (regression_) regression_->replace_by_residuals(row);
      std::copy(row.begin() + columns.begin, row.begin() + columns.end, out + (place - rows.begin) * stride);
    });
  }

  void fill_gaps(LongRow& row) const {
    const auto mean = static_cast<double>(mean_of(row, own_weights(row, stages_.weights.get())));
    for (Long& value : row) value = is_there(value) ? value : mean;
  }

  static bool has_zero_mad(LongRow values) {
    if (values.empty()) return false;
    const Long median = median_of(values);
    for (Long& value : values) value = std::abs(value - median);
    return median_of(values) == 0;
  }

  static void rank(LongRow& row) {
    const Ranking ranking(std::vector<double>(row.begin(), row.end()));
    const std::vector<double> ranks = ranking.ranks_shared_with(ranking);
    auto next = ranks.begin();
    for (Long& value : row) value = is_there(value) ? *next++ : value;
  }

  ValueSteps steps_;
  SourceInfo info_;
  RowStages stages_;
  std::shared_ptr<const Regression> regression_;
  mutable std::vector<std::atomic<bool>> zero_mad_;
  mutable std::once_flag kept_once_;
  mutable std::vector<double> kept_;
};

/// -1 for fewer than two values.
Long variance_of(const LongRow& values) {
  if (values.size() < 2) return -1;
  const Long mean = mean_of(values, LongRow(values.size(), 1));
  Long squares = 0;
  for (const Long value : values) squares += (value - mean) * (value - mean);
  return squares / static_cast<Long>(values.size() - 1);
}

}  // namespace

Regression::Regression(const Design& design, const ObservationWeights* weights, Index claimed_rank)
    : weights_(weights) {
  const std::vector<LongRow> columns = columns_of(design);
  const LongRow all_weights = own_weights(columns.front(), weights);
  Long least_share = 1;
  const auto takes = [&](Long share, Index taken) {
    if (share <= (taken <= claimed_rank ? 1e-17L : 1e-8L)) return false;
    least_share = std::min(least_share, share);
    return true;
  };
  basis_ = orthonormal<Long>(columns, all_weights, 0, takes);
  // A column of which a share s is left has errors of 1e-19 / s.
  if (least_share < 1e-4L) basis_ = orthonormal<Quad>(columns, all_weights, 0, takes);
}

void Regression::replace_by_residuals(LongRow& row) const {
  const LongRow weights = own_weights(row, weights_);
  const Long mean = mean_of(row, weights);
  if (!is_there(mean)) return;
  LongRow left(row.size());
  for (std::size_t k = 0; k < row.size(); ++k) left[k] = is_there(row[k]) ? row[k] - mean : 0;
  const Long before = inner(left, left, weights);
  const auto fit = [&](const std::vector<LongRow>& basis) {
    for (const LongRow& column : basis) remove_part(left, column, Long{1}, weights);
  };
  if (std::ranges::all_of(row, is_there)) {
    fit(basis_);
  } else {
    fit(orthonormal<Long>(basis_, weights, inner(basis_[0], basis_[0], weights),
                          [](Long share, Index) { return share > 1e-13L; }));
  }
  const bool constant = before == 0 || inner(left, left, weights) < 1e-20L * before;
  for (std::size_t k = 0; k < row.size(); ++k) {
    if (is_there(row[k])) row[k] = constant ? 0 : left[k];
  }
}

std::shared_ptr<const Source> prepare(InputSteps steps, SourceInfo prepared, RowStages stages,
                                      std::shared_ptr<const Regression> regression) {
  return std::make_shared<PreparedRows>(std::move(steps), std::move(prepared), std::move(stages),
                                        std::move(regression));
}

std::string audit_filters(const InputSteps& unfiltered, const Preparation& preparation, const Picks& kept) {
  const ValueSteps steps(unfiltered);
  const SourceInfo& info = unfiltered.opened->info();
  std::string problem;
  Index passing = 0;
  Long least_kept = std::numeric_limits<Long>::infinity();
  Long most_dropped = -1;
  const Range all{0, unfiltered.variables ? std::ssize(*unfiltered.variables) : info.rows};
  steps.for_each_variable(all, [&](Index, Index variable, const LongRow& opened) {
    const LongRow as_read = present_in(steps.as_read(opened));
    const LongRow row = steps.transformed(variable, opened);
    const LongRow present = present_in(row);
    const bool passes =
        std::ssize(as_read) - std::ranges::count(as_read, 0) >= preparation.min_nonzero.value_or(0) &&
        static_cast<double>(row.size() - present.size()) / std::ssize(row) <= preparation.max_missing.value_or(1);
    const bool is_kept = !kept || std::ranges::binary_search(*kept, variable);
    if (is_kept && !passes) problem = fmt::format("variable {} should be dropped", describe_variable(info, variable));
    if (!passes) return;
    ++passing;
    if (is_kept) least_kept = std::min(least_kept, variance_of(present));
    if (!is_kept) most_dropped = std::max(most_dropped, variance_of(present));
  });
  const Index expected = std::min(passing, preparation.top_variance.value_or(passing));
  const Index count = kept ? std::ssize(*kept) : info.rows;
  if (count != expected) return fmt::format("the filters should keep {} variables, not {}", expected, count);
  if (most_dropped > least_kept + 1e-9L * std::abs(least_kept)) return "a variable of larger variance was dropped";
  return problem;
}

}  // namespace corr::reference
