#include "cpu/unit_rows.hpp"

#include <algorithm>

#include "core/one_thread.hpp"
#include "cpu/blas.hpp"
#include "cpu/vectorized.hpp"
#include "math/weighted_pairs.hpp"

namespace corr::cpu {
namespace {

// A sum drops each term below half a unit in its last place, so n terms after a spike can cost n * 2^-24 in float32.
// Chunks are therefore summed apart, the chunks of a stretch in T, and the stretches in float64.
constexpr Index float32_chunk = 320;
constexpr Index stretch_length = 64 * float32_chunk;

struct TermSums {
  double terms;
  double squares;
};

template <class V>
TermSums sum_run(const V* values, Index count, math::Centring centring) {
  double terms = 0;
  double squares = 0;
#pragma omp simd reduction(+ : terms, squares)
  for (Index k = 0; k < count; ++k) {
    const double value = values[k];
    const double term = is_present(value) ? centring.term(value) : 0;
    terms += term;
    squares += term * term;
  }
  return {terms, squares};
}

/// The centring comes by address, since copying one that was just written stalls the processor, on every short row.
template <class V>
TermSums sum_terms(const V* values, Index count, const math::Centring* centring) {
  constexpr Index run = 1024;
  if (count <= run) return sum_run(values, count, *centring);
  long double terms = 0;
  long double squares = 0;
  for (Index first = 0; first < count; first += run) {
    const TermSums sums = sum_run(values + first, std::min(run, count - first), *centring);
    terms += sums.terms;
    squares += sums.squares;
  }
  return {static_cast<double>(terms), static_cast<double>(squares)};
}

template <class V, class T>
void write_unit(const V* values, Index count, const math::Centring* about, double factor, T* out) {
  const math::Centring centring = *about;
#pragma omp simd
  for (Index k = 0; k < count; ++k) {
    const double value = values[k];
    out[k] = static_cast<T>((is_present(value) ? centring.term(value) : 0) * factor);
  }
}

template <class V>
math::RowStats measure_weighted(const V* values, Index count, math::Weights weights, bool centred) {
  return math::measure_own(OneThread{}, values, count, weights, centred).stats;
}

template <class V, class T>
void write_weighted_unit(const V* values, Index count, math::Centring centring, const double* roots, double factor,
                         T* out) {
#pragma omp simd
  for (Index k = 0; k < count; ++k) {
    const double value = values[k];
    const double deviation = is_present(value) ? centring.deviation(value) : 0;
    out[k] = static_cast<T>(math::weighted_unit(deviation, roots[k], factor, sizeof(T) == 8));
  }
}

template <class T>
void clamp_block(MatrixView<T> r, bool diagonal) {
  for (Index i = 0; i < r.rows; ++i) {
    T* row = r.row(i);
    for (Index j = diagonal ? i : 0; j < r.columns; ++j) row[j] = math::clamp_correlation(row[j]);
    if (diagonal && !std::isnan(row[i])) row[i] = 1;
  }
}

}  // namespace

template <class T>
UnitRows<T>::UnitRows(const MethodSetup& setup)
    : job_(setup.job),
      moment_(*traits_of(job_.method).moment),
      observations_(job_.observations()),
      values_(setup.workspace.per_row<T>(padded<T>(observations_))),
      stats_(setup.workspace.per_row<UnitStats>()),
      totals_(setup.workspace.per_worker<double>(observations_ > stretch_length ? setup.block_rows * setup.block_columns
                                                                                : 0)) {}

template <class T>
void UnitRows<T>::prepare(Index place, const Row& row, const math::Centring& weights) const {
  if (row.present == 0) return make_nan(place);
  if (job_.weights != nullptr) return prepare_weighted(place, row);
  math::RowStats stats{.centring = weights, .present = row.present, .constant = row.constant()};
  math::Centring& centring = stats.centring;
  row.visit([&]<class V>(const V* values) {
    const auto sum = [&] { return vectorized<sum_terms<V>>(values, observations_, &centring); };
    if (weights.cutoff == 0) centring = {.scale = math::safe_scale(std::max(-row.low, row.high))};
    const bool on_mean = weights.cutoff == 0 && moment_ != math::Moment::cosine;
    if (on_mean) {
      centring.shift = row.low * centring.scale;
      centring.shift += sum().terms / row.present;
    }
    TermSums sums = sum();
    if (on_mean) {
      centring.residual = sums.terms / row.present;
      sums = {0, sums.squares - sums.terms * centring.residual};
    }
    stats.norm = std::sqrt(sums.squares);
    const Index required = job_.missing == Missing::propagate ? observations_ : 0;
    const double factor = math::unit_factor(stats, moment_, required, job_.min_overlap);
    vectorized<write_unit<V, T>>(values, observations_, &centring, factor, values_[place]);
    *stats_[place] = {centring, stats.norm, stats.spread(), sums.terms * factor};
  });
}

template <class T>
void UnitRows<T>::prepare_weighted(Index place, const Row& row) const {
  const math::Weights weights = job_.weights->view();
  row.visit([&]<class V>(const V* values) {
    const math::RowStats stats =
        vectorized<measure_weighted<V>>(values, observations_, weights, moment_ != math::Moment::cosine);
    const Index required = job_.missing == Missing::propagate ? observations_ : 0;
    const double factor = math::unit_factor(stats, moment_, required, job_.min_overlap);
    vectorized<write_weighted_unit<V, T>>(values, observations_, stats.centring, weights.roots, factor, values_[place]);
    *stats_[place] = {stats.centring, stats.norm, stats.norm / std::sqrt(job_.weights->divisor()), 0};
  });
}

template <class T>
void UnitRows<T>::make_nan(Index place) const {
  std::fill_n(values_[place], observations_, static_cast<T>(math::not_a_number));
  *stats_[place] = {};
}

template <class T>
void UnitRows<T>::multiply_stretch(const PairBlock<T>& block, Range stretch) const {
  for (Index index = 0; index < stretch.pieces(float32_chunk); ++index) {
    block.stop_if_cancelled();
    const Range chunk = stretch.piece(index, float32_chunk);
    const auto part_of = [&](Range places) {
      return MatrixView<const T>{values_[places.begin] + chunk.begin, places.size(), chunk.size(), values_.stride};
    };
    multiply_rows(part_of(block.left), part_of(block.right), T(index == 0 ? 0 : 1), block.r);
  }
}

template <class T>
void UnitRows<T>::multiply(const PairBlock<T>& block) const {
  const auto for_each_pair = [&](auto visit) {
    for (Index i = 0; i < block.r.rows; ++i) {
      for (Index j = block.first_partner(i); j < block.r.columns; ++j)
        visit(block.r.row(i)[j], i * block.r.columns + j);
    }
  };
  const Range all{0, observations_};
  if (all.empty()) {
    for_each_pair([](T& r, Index) { r = static_cast<T>(math::not_a_number); });
  } else if (all.size() <= stretch_length) {
    multiply_stretch(block, all);
  } else {
    double* totals = totals_[block.worker];
    std::fill_n(totals, block.r.rows * block.r.columns, 0);
    for (Index index = 0; index < all.pieces(stretch_length); ++index) {
      multiply_stretch(block, all.piece(index, stretch_length));
      for_each_pair([&](T& r, Index pair) { r = static_cast<T>(totals[pair] += r); });
    }
  }
  vectorized<clamp_block<T>>(block.r, block.diagonal);
}

template class UnitRows<float>;
template class UnitRows<double>;

}  // namespace corr::cpu
