#include "finish.hpp"
#include "math/moments.hpp"
#include "squares.cuh"

namespace corr::kernels {
namespace {

template <class T>
__global__ void fold(PartialSums part, TileView tile) {
  __shared__ T turned[Square::cells];
  const Square square(part.rows, part.columns);
  const auto past_diagonal = [&](Index i, Index j) {
    return tile.diagonal ? part.first_column + j - (part.first_row + i) : 1;
  };
  square.for_each(true, [&](Index i, Index j, int cell) {
    if (past_diagonal(i, j) < 0) return;
    const Index place = i * part.sums.stride + j;
    double total = part.first_round ? 0 : part.totals[place];
    // Unrolled, since a small tile has too few threads to hide the wait for each load.
#pragma unroll 16
    for (int split = 0; split < part.splits; ++split) {
      total += static_cast<const T*>(part.sums.data)[split * part.split_step + place];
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

template <class T>
__global__ void finish(const math::RowStats* left, const math::RowStats* right, Index observations, Epilogue epilogue,
                       TileView tile, TileStatus* status) {
  Square(tile.rows, tile.columns).for_each(true, [&](Index i, Index j, int) {
    const math::RowStats& a = left[i];
    const math::RowStats& b = right[j];
    const bool complete = a.present == observations && b.present == observations;
    T r = tile.r.at<T>(i, j);
    if (epilogue.covariance) {
      if (complete) r = math::covariance_of<T>({r, a.spread(), b.spread(), a.centring.scale, b.centring.scale});
      if (isinf(r)) status->covariance_out_of_range = 1;
    }
    if (complete && tile.n.data != nullptr) tile.n.at<int>(i, j) = static_cast<int>(observations);
    if (epilogue.student_p) {
      tile.p.at<double>(i, j) = epilogue.student.p_value(r, complete || isnan(r) ? observations : tile.n.at<int>(i, j));
    }
    tile.r.at<T>(i, j) = epilogue.value_map(r);
  });
}

}  // namespace

void fold_sums(const PartialSums& part, const TileView& tile, cudaStream_t stream) {
  (tile.f64 ? fold<double> : fold<float>)<<<count_squares(part.rows, part.columns), square_threads, 0, stream>>>(part,
                                                                                                                 tile);
}

void finish_tile(const PanelView& left, const PanelView& right, const Epilogue& epilogue, const TileView& tile,
                 TileStatus* status, cudaStream_t stream) {
  (tile.f64 ? finish<double> : finish<float>)<<<count_squares(tile.rows, tile.columns), square_threads, 0, stream>>>(
      left.stats, right.stats, left.raw.columns, epilogue, tile, status);
}

}  // namespace corr::kernels
