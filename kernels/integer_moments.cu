#include <climits>

#include "integer_moments.hpp"
#include "math/moments.hpp"
#include "panel_summary.cuh"
#include "precondition.hpp"
#include "squares.cuh"

namespace corr::kernels {
namespace {

using math::Moment;
using Part = IntegerRows::Part;

constexpr unsigned ones = 0x01010101;

/// a * b - c * d to within an ulp or two however much cancels, and exactly 0 if the two are equal (Kahan's method).
__device__ double difference_of_products(double a, double b, double c, double d) {
  const double rounded = __dmul_rn(c, d);
  return fma(a, b, -rounded) + fma(-c, d, rounded);
}

/// One row's sums over n observations. They stay below 2^53, so float64 holds them exactly.
struct RowSums {
  double values;
  double squares;

  /// As they would be without the offset.
  __device__ RowSums restored(double n, double offset) const {
    return {values + n * offset, squares + offset * (2 * values + n * offset)};
  }
  /// n times the sum of the squared deviations from the mean.
  __device__ double scatter(double n) const { return difference_of_products(n, squares, values, values); }
};

/// Splits four genotypes into their values, which replace them, their squares and their gaps.
__device__ void split_genotypes(unsigned& values, unsigned& squares, unsigned& gaps) {
  gaps = values >> 7 & ones;
  values &= ~(gaps * 0xff);
  // Of 0, 1 and 2, only 2 differs from its square, and by 2.
  squares = values + (values & 2 * ones);
}

struct Survey {
  long long values = 0;
  long long squares = 0;
  int gaps = 0;
  int first_gap = INT_MAX;
};

/// Adds the 16 values of one vector to the survey.
__device__ void survey_vector(const IntegerRows& rows, Index row, int vector, Survey& survey) {
  struct alignas(16) Words {
    unsigned at[4];
  };
  const auto place = [&](Part part) { return reinterpret_cast<Words*>(rows.row(row, part)) + vector; };
  Words values = *place(Part::values);
  if (rows.genotypes) {
    Words squares;
    Words gaps;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      split_genotypes(values.at[k], squares.at[k], gaps.at[k]);
      if (gaps.at[k] == 0) continue;
      survey.gaps += __popc(gaps.at[k]);
      survey.first_gap = lesser(survey.first_gap, 16 * vector + 4 * k + __ffs(static_cast<int>(gaps.at[k])) / 8);
    }
    *place(Part::values) = values;
    *place(Part::squares) = squares;
    *place(Part::gaps) = gaps;
  }
  int sum = 0;
  int squares = 0;
#pragma unroll
  for (const unsigned word : values.at) {
    sum = __dp4a(static_cast<int>(word), static_cast<int>(ones), sum);
    squares = __dp4a(static_cast<int>(word), static_cast<int>(word), squares);
  }
  survey.values += sum;
  survey.squares += squares;
}

__device__ math::RowStats stats_of(const RowSums& sums, int present, int offset, Moment moment) {
  math::RowStats stats{.present = present};
  if (present == 0) return stats;
  const double scatter = sums.scatter(present);
  stats.constant = scatter == 0;
  stats.norm = sqrt(moment == Moment::cosine ? sums.restored(present, offset).squares : scatter / present);
  if (moment != Moment::cosine) stats.centring.shift = sums.values / present + offset;
  return stats;
}

__global__ void measure(PanelView panel, IntegerRows rows, Moment moment) {
  const BlockTeam team;
  const Index row = team.index();
  Survey own;
  team.for_each(rows.depth / 16, [&](Index vector) { survey_vector(rows, row, static_cast<int>(vector), own); });
  const IntegerTotals totals{team.sum(own.values), team.sum(own.squares)};
  const int gaps = team.sum(own.gaps);
  const int first_gap = -team.max(-own.first_gap);
  if (team.member() != 0) return;
  const RowSums sums{static_cast<double>(totals.values), static_cast<double>(totals.squares)};
  rows.totals[row] = totals;
  panel.stats[row] = stats_of(sums, static_cast<int>(panel.raw.columns) - gaps, rows.offset, moment);
  if (gaps > 0) note_gap_row(panel.summary, row, gaps, first_gap);
  if (panel.stats[row].constant) note_constant_row(panel.summary, row);
}

__device__ math::PairValue value_of(double n, RowSums a, RowSums b, double products, const IntegerPart& part) {
  if (part.moment == Moment::cosine) {
    const double offset_a = part.left.offset;
    const double offset_b = part.right.offset;
    products += offset_b * a.values + offset_a * b.values + n * offset_a * offset_b;
    return {products / sqrt(a.restored(n, offset_a).squares * b.restored(n, offset_b).squares)};
  }
  const double scatter_a = a.scatter(n);
  const double scatter_b = b.scatter(n);
  const double r = difference_of_products(n, products, a.values, b.values) / sqrt(scatter_a * scatter_b);
  if (part.moment == Moment::pearson) return {r};
  if (n < 2) return {};
  const double pairs = n * (n - 1);
  return {scatter_a == 0 || scatter_b == 0 ? 0 : r, sqrt(scatter_a / pairs), sqrt(scatter_b / pairs)};
}

template <class T>
__device__ void finish_pair(const IntegerPart& part, const TileView& tile, Index i, Index j) {
  using enum IntegerTerm;
  const Index row = part.first_row + i;
  const Index column = part.first_column + j;
  const Index gaps_a = part.observations - part.left.stats[row].present;
  const Index gaps_b = part.observations - part.right.stats[column].present;
  const bool complete = gaps_a == 0 && gaps_b == 0;
  if (!complete && !part.gaps_summed) return tile.set(tile.r, row, column, static_cast<T>(math::not_a_number));

  const auto total = [&](IntegerTerm term, bool wanted) {
    const std::int32_t* first = part.sums.of(term) + i * part.sums.columns + j;
    std::int64_t sum = 0;
    for (int split = 0; wanted && split < part.sums.splits; ++split) sum += first[split * part.sums.split_step()];
    return sum;
  };
  const auto shared = [&](const IntegerTotals& own, IntegerTerm values, IntegerTerm squares, bool partner_has_gaps) {
    return RowSums{static_cast<double>(own.values - total(values, partner_has_gaps)),
                   static_cast<double>(own.squares - total(squares, partner_has_gaps))};
  };
  const Index n = part.observations - gaps_a - gaps_b + total(gaps_gaps, gaps_a > 0 && gaps_b > 0);
  math::PairValue value;
  if (n >= part.min_overlap && (complete || !part.gaps_propagate)) {
    value = value_of(static_cast<double>(n), shared(part.left.totals[row], values_gaps, squares_gaps, gaps_b > 0),
                     shared(part.right.totals[column], gaps_values, gaps_squares, gaps_a > 0),
                     static_cast<double>(total(values_values, true)), part);
  }
  const bool same_row = tile.diagonal && row == column;
  tile.set(tile.r, row, column, math::result_of<T>(value, complete ? Moment::pearson : part.moment, same_row));
  if (!complete) tile.set(tile.n, row, column, static_cast<std::int32_t>(n));
}

template <class T>
__global__ void finish(IntegerPart part, TileView tile) {
  Square(part.rows, part.columns).for_each(true, [&](Index i, Index j, int) {
    if (!tile.diagonal || part.first_row + i <= part.first_column + j) finish_pair<T>(part, tile, i, j);
  });
}

}  // namespace

void measure_integers(const PanelView& panel, const IntegerRows& rows, Moment moment, cudaStream_t stream) {
  require(moment != Moment::bicor, "bicor's terms are no integers");
  require(rows.depth % IntegerRows::alignment == 0, "integer rows are padded");
  const int threads = rows.depth <= 16384 ? 128 : 1024;
  measure<<<panel.raw.rows, threads, 0, stream>>>(panel, rows, moment);
}

void finish_integers(const IntegerPart& part, const TileView& tile, cudaStream_t stream) {
  require(part.rows <= part.sums.rows && part.columns <= part.sums.columns, "the sums cover the part");
  const auto kernel = tile.f64 ? finish<double> : finish<float>;
  kernel<<<count_squares(part.rows, part.columns), square_threads, 0, stream>>>(part, tile);
}

}  // namespace corr::kernels
