#include "finish.hpp"
#include "math/moments.hpp"
#include "squares.cuh"

namespace corr::kernels {
namespace {

/// Unless it is told that few blocks need to fit a multiprocessor, the compiler saves registers by loading one sum at a
/// time.
template <class T, int InFlight>
__global__ void __launch_bounds__(square_threads, InFlight > 8 ? 1 : 4) fold(PartialSums part, TileView tile) {
  __shared__ T turned[Square::cells];
  const Square square(part.rows, part.columns);
  const auto past_diagonal = [&](Index i, Index j) {
    return tile.diagonal ? part.first_column + j - (part.first_row + i) : 1;
  };
  square.for_each(true, [&](Index i, Index j, int cell) {
    if (past_diagonal(i, j) < 0) return;
    const Index place = i * part.sums.stride + j;
    double total = part.first_round ? 0 : part.totals[place];
    const T* const sums = static_cast<const T*>(part.sums.data) + place;
    const int splits = static_cast<int>(part.splits);
    // A small tile has too few threads to hide the wait for each load, so a batch starts before any is added.
    for (int first = 0; first < splits; first += InFlight) {
      T loaded[InFlight];
#pragma unroll
      for (int k = 0; k < InFlight; ++k) loaded[k] = __ldg(sums + lesser(first + k, splits - 1) * part.split_step);
#pragma unroll
      for (int k = 0; k < InFlight; ++k) total += first + k < splits ? loaded[k] : 0;
    }
    if (!part.last_round) {
      part.totals[place] = total;
      return;
    }
    turned[cell] = math::result_of<T>({.r = total * part.factor}, math::Moment::pearson, past_diagonal(i, j) == 0);
    tile.r.at<T>(part.first_row + i, part.first_column + j) = turned[cell];
  });
  if (!part.last_round || !tile.diagonal) return;
  __syncthreads();
  square.for_each(false, [&](Index i, Index j, int cell) {
    if (past_diagonal(i, j) > 0) tile.r.at<T>(part.first_column + j, part.first_row + i) = turned[cell];
  });
}

/// Of a diagonal tile only the squares from the diagonal on are computed. The others are their mirror images, which go
/// through shared memory.
template <class T, bool Gaps>
__global__ void __launch_bounds__(square_threads)
    finish(const math::RowStats* __restrict__ left, const math::RowStats* __restrict__ right, Index observations,
           Epilogue epilogue, math::StudentCurve complete_curve, TileView tile, TileStatus* status) {
  __shared__ T turned_r[Square::cells];
  __shared__ int turned_n[Square::cells];
  __shared__ double turned_p[Square::cells];
  const Square square(tile.rows, tile.columns);
  if (tile.diagonal && square.left() < square.top()) return;
  const auto store = [&](Index i, Index j, int cell) {
    if (epilogue.changes_r()) tile.r.at<T>(i, j) = turned_r[cell];
    if (tile.n.data != nullptr) tile.n.at<int>(i, j) = turned_n[cell];
    if (epilogue.student_p) tile.p.at<double>(i, j) = turned_p[cell];
  };
  square.for_each(true, [&](Index i, Index j, int cell) {
    const math::RowStats& a = left[i];
    const math::RowStats& b = right[j];
    T r = epilogue.changes_r() || epilogue.student_p ? tile.r.at<T>(i, j) : 0;
    const bool complete = !Gaps || (a.present == observations && b.present == observations);
    const int n = complete || tile.n.data == nullptr ? static_cast<int>(observations) : tile.n.at<int>(i, j);
    if (epilogue.covariance) {
      if (complete) r = math::covariance_of<T>({r, a.spread(), b.spread(), a.centring.scale, b.centring.scale});
      if (isinf(r)) status->covariance_out_of_range = 1;
    }
    if (epilogue.student_p) turned_p[cell] = Gaps ? epilogue.student.p_value(r, n) : complete_curve(r);
    turned_n[cell] = n;
    turned_r[cell] = epilogue.value_map(r, tile.diagonal && i == j);
    store(i, j, cell);
  });
  if (!tile.diagonal || square.left() == square.top()) return;
  __syncthreads();
  square.for_each(false, [&](Index i, Index j, int cell) { store(j, i, cell); });
}

}  // namespace

void fold_sums(const PartialSums& part, const TileView& tile, cudaStream_t stream) {
  const auto kernel = part.splits > 32  ? (tile.f64 ? fold<double, 32> : fold<float, 32>)
                      : part.splits > 3 ? (tile.f64 ? fold<double, 8> : fold<float, 8>)
                                        : (tile.f64 ? fold<double, 1> : fold<float, 1>);
  kernel<<<count_squares(part.rows, part.columns), square_threads, 0, stream>>>(part, tile);
}

void finish_tile(const PanelView& left, const PanelView& right, const Epilogue& epilogue, const TileView& tile,
                 TileStatus* status, cudaStream_t stream) {
  const auto kernel = epilogue.gaps ? (tile.f64 ? finish<double, true> : finish<float, true>)
                                    : (tile.f64 ? finish<double, false> : finish<float, false>);
  const Index observations = left.raw.columns;
  kernel<<<count_squares(tile.rows, tile.columns), square_threads, 0, stream>>>(
      left.stats, right.stats, observations, epilogue, epilogue.student.curve(observations), tile, status);
}

}  // namespace corr::kernels
