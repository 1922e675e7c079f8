#include "cpu/moment_gaps.hpp"

#include <algorithm>
#include <array>

#include "cpu/transpose.hpp"
#include "cpu/vectorized.hpp"

namespace corr::cpu {
namespace {

constexpr Index lanes = MomentGaps<float>::lanes;
constexpr Index chunk_length = 4 * word_bits;

/// Whether the row's gaps are the shorter list. Otherwise sums run over its present observations.
bool has_few_gaps(const RowStore& store, Index place) { return store[place].present >= store.observations() / 2; }

/// Writes `lanes` values for each of the chunk's observations. Spare lanes repeat the last row.
template <class T>
void gather_columns(const UnitRows<T>& units, Range rows, Range chunk, T* out) {
  std::array<const T*, lanes> values{};
  for (Index lane = 0; lane < lanes; ++lane)
    values[lane] = units[std::min(rows.begin + lane, rows.end - 1)] + chunk.begin;
  const Index whole = chunk.size() / 8 * 8;
  for (Index lane = 0; lane < lanes; lane += 8) {
    for (Index k = 0; k < whole; k += 8) {
      transpose_eight([&](int i) { return values[lane + i] + k; }, out + k * lanes + lane, lanes);
    }
  }
  for (Index k = whole; k < chunk.size(); ++k) {
    for (Index lane = 0; lane < lanes; ++lane) out[k * lanes + lane] = values[lane][k];
  }
}

/// For each partner with gaps, sums the rows' values and squares over its shorter list. `sums` gets `lanes` of each
/// for every partner. With weights the values count times the `roots` of those, and otherwise `roots` is null.
template <class T>
void sum_over_lists(const RowStore* store, const UnitRows<T>* units, Range rows, Range partners, T* columns,
                    const double* roots, double* sums) {
  const Range all{0, store->observations()};
  for (Index index = 0; index < all.pieces(chunk_length); ++index) {
    const Range chunk = all.piece(index, chunk_length);
    gather_columns(*units, rows, chunk, columns);
    for (Index partner = partners.begin; partner < partners.end; ++partner) {
      if (!store->has_gaps(partner)) continue;
      const Word flip = has_few_gaps(*store, partner) ? ~Word{0} : 0;
      std::array<double, lanes> terms{};
      std::array<double, lanes> squares{};
      for (Index first = chunk.begin; first < chunk.end; first += word_bits) {
        const Word inside = low_bits(chunk.end - first);
        for_each_bit((store->presence(partner)[first / word_bits] ^ flip) & inside, first - chunk.begin, [&](Index k) {
          const double root = roots != nullptr ? roots[chunk.begin + k] : 1;
          for (Index lane = 0; lane < lanes; ++lane) {
            const double value = columns[k * lanes + lane];
            terms[lane] += root * value;
            squares[lane] += value * value;
          }
        });
      }
      double* out = sums + (partner - partners.begin) * 2 * lanes;
      for (Index lane = 0; lane < lanes; ++lane) {
        out[lane] = (index == 0 ? 0 : out[lane]) + terms[lane];
        out[lanes + lane] = (index == 0 ? 0 : out[lanes + lane]) + squares[lane];
      }
    }
  }
}

/// The sums of two rows' original values, each less its centring's shift, over the observations that they share.
template <class A, class B>
math::PairSums sum_pair(const A* a, math::Centring centring_a, const B* b, math::Centring centring_b, Index count) {
  constexpr Index run = 1024;
  math::PairSums sums;
  for (Index first = 0; first < count; first += run) {
    const Index last = std::min(count, first + run);
    double sum_a = 0;
    double sum_b = 0;
    double sum_aa = 0;
    double sum_bb = 0;
    double sum_ab = 0;
#pragma omp simd reduction(+ : sum_a, sum_b, sum_aa, sum_bb, sum_ab)
    for (Index k = first; k < last; ++k) {
      const double u = a[k];
      const double v = b[k];
      // NaN or infinity in either value makes this NaN.
      const bool shared = u * 0 + v * 0 == 0;
      const double du = shared ? u * centring_a.scale - centring_a.shift : 0;
      const double dv = shared ? v * centring_b.scale - centring_b.shift : 0;
      sum_a += du;
      sum_b += dv;
      sum_aa += du * du;
      sum_bb += dv * dv;
      sum_ab += du * dv;
    }
    sums = {0, sums.a + sum_a, sums.b + sum_b, sums.aa + sum_aa, sums.bb + sum_bb, sums.ab + sum_ab};
  }
  return sums;
}

/// The team of math::exact_pair: one thread, which skips straight to the shared observations.
struct SharedObservations {
  const Word* a;
  const Word* b;

  template <class Visit>
  void for_each(Index count, Visit visit) const {
    for (Index w = 0; w * word_bits < count; ++w) for_each_bit(a[w] & b[w], w * word_bits, visit);
  }
  static double sum(double value) { return value; }
  static double max(double value) { return value; }
};

}  // namespace

template <class T>
MomentGaps<T>::MomentGaps(const MethodSetup& setup, const UnitRows<T>& units)
    : store_(setup.store),
      units_(units),
      moment_(*traits_of(setup.job.method).moment),
      min_overlap_(setup.job.min_overlap),
      weighted_(setup),
      columns_(setup.workspace.per_worker<T>(std::min(chunk_length, store_.observations()) * lanes)),
      lane_sums_(setup.workspace.per_worker<double>(std::max(setup.block_rows, setup.block_columns) * 2 * lanes)),
      right_sums_(setup.workspace.per_worker<SideSums>(setup.block_rows * setup.block_columns)) {}

template <class T>
template <class Visit>
void MomentGaps<T>::sum_sides(const PairBlock<T>& block, Range rows, Range partners, Visit visit) const {
  const bool partners_have_gaps = store_.any_gaps(partners);
  double* sums = lane_sums_[block.worker];
  for (Index index = 0; index < rows.pieces(lanes); ++index) {
    const Range group = rows.piece(index, lanes);
    if (partners_have_gaps) {
      vectorized<sum_over_lists<T>>(&store_, &units_, group, partners, columns_[block.worker],
                                    weighted_.weights().roots, sums);
    }
    Word lanes_with_gaps = 0;
    for (Index lane = 0; lane < group.size(); ++lane)
      lanes_with_gaps |= Word{store_.has_gaps(group.begin + lane)} << lane;
    for (Index j = 0; j < partners.size(); ++j) {
      block.stop_if_cancelled();
      const bool complete = !store_.has_gaps(partners.begin + j);
      const bool subtract = has_few_gaps(store_, partners.begin + j);
      for_each_bit(complete ? lanes_with_gaps : low_bits(group.size()), 0, [&](Index lane) {
        const double terms = complete ? 0 : sums[2 * j * lanes + lane];
        const double squares = complete ? 0 : sums[(2 * j + 1) * lanes + lane];
        visit(index * lanes + lane, j, subtract ? units_.stats(group.begin + lane).total - terms : terms,
              subtract ? 1 - squares : squares);
      });
    }
  }
}

template <class T>
void MomentGaps<T>::correct(const PairBlock<T>& block) const {
  SideSums* right_sums = right_sums_[block.worker];
  sum_sides(block, block.right, block.left, [&](Index j, Index i, double terms, double squares) {
    right_sums[j * block.r.rows + i] = {static_cast<T>(terms), static_cast<T>(squares)};
  });
  sum_sides(block, block.left, block.right, [&](Index i, Index j, double terms, double squares) {
    T& r = block.r.row(i)[j];
    if (j < block.first_partner(i) || std::isnan(r)) return;
    const SideSums& right = right_sums[j * block.r.rows + i];
    const math::PairSums sums{static_cast<double>(block.shared(i, j)), terms, right.terms, squares, right.squares, r};
    const math::PairValue value = value_of(block.left.begin + i, block.right.begin + j, sums);
    r = math::result_of<T>(value, moment_, block.diagonal && i == j);
  });
}

/// The limits come from sharing out float32's promise of 5e-5, with u = 2^-24:
///
/// - UnitRows adds 320 terms to a chunk and 64 chunks to a stretch, so the product is off by at most 384 u = 2.3e-5 of
///   the overlap's two norms. If centring leaves a share s of each side's squares, r is off by 2.3e-5 / s. With s at
///   least 0.6 that is 3.8e-5.
/// - The squares of a rounded unit row add up to 1 only within 2 u, and 1 less the squares in the partner's gaps keeps
///   that error, however little is left. With one more u for storing it, a side's variance is off by 3 u / (s squares)
///   of itself, and r by half as much for each side. With squares of at least 0.05 that is 6e-6 in all.
///
/// The remaining 6e-6 is for the rounding of the terms' sums. In float64 the first bound is 4.3e-14 / s, so a share of
/// 0.2 takes only a fifth of its promise.
template <class T>
bool MomentGaps<T>::trusts(double terms, double squares, double n, Index partner) const {
  // A direct sum, unlike what is left of 1, only has to stay clear of underflow.
  if (squares < (has_few_gaps(store_, partner) ? 0.05 : 1e-12)) return false;
  if (moment_ == math::Moment::cosine) return true;
  // Bicor does not centre again, and only needs to notice a constant overlap.
  const double least_share = moment_ == math::Moment::bicor ? 1e-3 : sizeof(T) == 4 ? 0.6 : 0.2;
  return terms * terms < (1 - least_share) * squares * n;
}

template <class T>
math::PairValue MomentGaps<T>::value_of(Index a, Index b, const math::PairSums& sums) const {
  if (sums.n < min_overlap_) return {};
  const UnitStats& left = units_.stats(a);
  const UnitStats& right = units_.stats(b);
  // Only covariance gets here with a constant row.
  if (left.norm == 0 || right.norm == 0) return {sums.n > 1 ? 0 : math::not_a_number};
  if (weighted_.weights().given()) return weighted_value_of(a, b, sums);
  if (!trusts(sums.a, sums.aa, sums.n, b) || !trusts(sums.b, sums.bb, sums.n, a)) return recompute(a, b, sums);
  math::PairValue value = math::value_of(sums, moment_, left.centring.scale, right.centring.scale);
  value.spread_a *= left.norm;
  value.spread_b *= right.norm;
  return value;
}

template <class T>
math::PairValue MomentGaps<T>::weighted_value_of(Index a, Index b, math::PairSums sums) const {
  const std::optional<math::OverlapWeights> shared = weighted_.overlap(a, b);
  if (!shared || !trusts(sums.a, sums.aa, shared->total, b) || !trusts(sums.b, sums.bb, shared->total, a)) {
    return weighted_.recompute(a, b);
  }
  const UnitStats& left = units_.stats(a);
  const UnitStats& right = units_.stats(b);
  sums.n = shared->total;
  math::PairValue value =
      math::weighted_value_of(sums, shared->divisor(), moment_, left.centring.scale, right.centring.scale);
  value.spread_a *= left.norm;
  value.spread_b *= right.norm;
  return value;
}

template <class T>
math::PairValue MomentGaps<T>::recompute(Index a, Index b, const math::PairSums& rough) const {
  const UnitStats& left = units_.stats(a);
  const UnitStats& right = units_.stats(b);
  const Index count = store_.observations();
  const auto on_overlap = [&](const UnitStats& row, double terms) {
    const double mean = moment_ == math::Moment::cosine ? 0 : terms / rough.n * row.norm;
    return math::Centring{row.centring.scale, row.centring.shift + mean};
  };
  return store_[a].visit([&]<class A>(const A* x) {
    return store_[b].visit([&]<class B>(const B* y) {
      // One pass in vectors around the overlap's rough means settles most pairs, unless they share too little to repay
      // a look at every observation.
      if (moment_ != math::Moment::bicor && rough.n * 64 > count) {
        math::PairSums sums =
            vectorized<sum_pair<A, B>>(x, on_overlap(left, rough.a), y, on_overlap(right, rough.b), count);
        sums.n = rough.n;
        if (!math::is_doubtful<T>(sums, moment_)) {
          return math::value_of(sums, moment_, left.centring.scale, right.centring.scale);
        }
      }
      const SharedObservations team{store_.presence(a), store_.presence(b)};
      return math::exact_pair(team, moment_, x, left.centring, y, right.centring, count);
    });
  });
}

template class MomentGaps<float>;
template class MomentGaps<double>;

}  // namespace corr::cpu
