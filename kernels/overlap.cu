#include "math/overlap.hpp"
#include "overlap.hpp"
#include "squares.cuh"

namespace corr::kernels {
namespace {

constexpr int link_threads = 512;

/// A block takes a row. Its sum is added up in a fixed order, so it has the same bits each time.
template <class T>
__global__ void __launch_bounds__(link_threads) links_of_row(PanelView panel, math::ValueMap adjacency) {
  __shared__ double of_warps[link_threads / warp_size];
  T* const row = static_cast<T*>(const_cast<void*>(panel.raw.row(blockIdx.x).data));
  const Index own = panel.first_row + blockIdx.x;
  double sum = 0;
#pragma unroll 4
  for (Index column = threadIdx.x; column < panel.raw.columns; column += link_threads) {
    const T link = column == own ? 0 : math::link_of(adjacency(row[column]));
    row[column] = link;
    sum += fabs(link);
  }
  for (int offset = warp_size / 2; offset > 0; offset /= 2) sum += __shfl_down_sync(whole_warp, sum, offset);
  if (threadIdx.x % warp_size == 0) of_warps[threadIdx.x / warp_size] = sum;
  __syncthreads();
  if (threadIdx.x > 0) return;
  for (int warp = 1; warp < link_threads / warp_size; ++warp) sum += of_warps[warp];
  panel.connectivities[blockIdx.x] = sum;
}

/// The links (i, j) and (j, i) can differ in their last bit, so a diagonal tile mirrors its upper half.
template <class T>
__global__ void overlap_of_square(PanelView left, PanelView right, math::ValueMap map, TileView tile) {
  __shared__ T turned[Square::cells];
  const Square square(tile.rows, tile.columns);
  square.for_each(true, [&](Index i, Index j, int cell) {
    if (tile.diagonal && j < i) return;
    const double overlap = math::topological_overlap(tile.r.at<T>(i, j), left.raw.row(i)[right.first_row + j],
                                                     {left.stats[i].norm, left.connectivities[i]},
                                                     {right.stats[j].norm, right.connectivities[j]});
    tile.r.at<T>(i, j) = turned[cell] = map(static_cast<T>(tile.diagonal && i == j ? 1 : overlap));
  });
  if (!tile.diagonal) return;
  __syncthreads();
  square.for_each(false, [&](Index i, Index j, int cell) {
    if (j > i) tile.r.at<T>(j, i) = turned[cell];
  });
}

}  // namespace

void make_links(const PanelView& panel, const math::ValueMap& adjacency, cudaStream_t stream) {
  (panel.raw.f64 ? links_of_row<double> : links_of_row<float>)<<<panel.raw.rows, link_threads, 0, stream>>>(panel,
                                                                                                            adjacency);
}

void finish_overlap(const PanelView& left, const PanelView& right, const math::ValueMap& map, const TileView& tile,
                    cudaStream_t stream) {
  const auto kernel = tile.f64 ? overlap_of_square<double> : overlap_of_square<float>;
  kernel<<<count_squares(tile.rows, tile.columns), square_threads, 0, stream>>>(left, right, map, tile);
}

}  // namespace corr::kernels
