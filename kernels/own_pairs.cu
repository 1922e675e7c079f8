#include "own_pairs.hpp"
#include "teams.cuh"

namespace corr::kernels {
namespace {

__global__ void set_own(TileView tile, const Index* own_columns, Index first_column, double value) {
  const Index row = global_thread();
  if (row >= tile.rows) return;
  const Index column = own_columns[row] - first_column;
  if (column >= 0 && column < tile.columns && !isnan(tile.get_r(row, column))) tile.set_r(row, column, value);
}

}  // namespace

void set_own_pairs(const TileView& tile, const Index* own_columns, Index first_column, double value,
                   cudaStream_t stream) {
  constexpr int threads = 256;
  set_own<<<ceil_div(tile.rows, threads), threads, 0, stream>>>(tile, own_columns, first_column, value);
}

}  // namespace corr::kernels
