#include <climits>

#include "integer_moments.hpp"
#include "math/integer_sums.hpp"
#include "panel_summary.cuh"
#include "precondition.hpp"
#include "squares.cuh"

namespace corr::kernels {
namespace {

using math::IntegerRowSums;
using math::Moment;
using Part = IntegerRows::Part;

constexpr unsigned ones = 0x01010101;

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

__device__ math::RowStats stats_of(const IntegerRowSums& sums, int present, Moment moment) {
  math::RowStats stats{.present = present};
  if (present == 0) return stats;
  const double scatter = sums.scatter(present);
  stats.constant = scatter == 0;
  stats.norm = sqrt(moment == Moment::cosine ? sums.own_squares(present) : scatter / present);
  if (moment != Moment::cosine) stats.centring.shift = sums.values / present + sums.offset;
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
  const IntegerRowSums sums{static_cast<double>(totals.values), static_cast<double>(totals.squares),
                            static_cast<double>(rows.offset)};
  rows.totals[row] = totals;
  panel.stats[row] = stats_of(sums, static_cast<int>(panel.raw.columns) - gaps, moment);
  if (gaps > 0) note_gap_row(panel.summary, row, gaps, first_gap);
  if (panel.stats[row].constant) note_constant_row(panel.summary, row);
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
  const auto shared = [&](const IntegerSide& side, Index index, IntegerTerm values, IntegerTerm squares,
                          Index partner_gaps) {
    return IntegerRowSums{static_cast<double>(side.totals[index].values - total(values, partner_gaps > 0)),
                          static_cast<double>(side.totals[index].squares - total(squares, partner_gaps > 0)),
                          static_cast<double>(side.offset)};
  };
  const Index n = part.observations - gaps_a - gaps_b + total(gaps_gaps, gaps_a > 0 && gaps_b > 0);
  math::PairValue value;
  if (n >= part.min_overlap && (complete || !part.gaps_propagate)) {
    value = math::integer_pair(static_cast<double>(n), shared(part.left, row, values_gaps, squares_gaps, gaps_b),
                               shared(part.right, column, gaps_values, gaps_squares, gaps_a),
                               static_cast<double>(total(values_values, true)), part.moment);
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
