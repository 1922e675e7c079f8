#pragma once

#include "teams.cuh"

namespace corr::kernels {

/// The tile scheduler of a persistent kernel, which has one thread block for each multiprocessor. It cuts a tile into
/// blocks of Side x Side cells, and deals them out to the thread blocks in turn.
///
/// The order goes down a strip of a few block rows, one block column after the other, so that the blocks which run at
/// the same time find their operands in L2. Each role in a kernel makes its own scheduler, and all see the same blocks.
template <int Side>
class TileScheduler {
 public:
  /// With `diagonal`, blocks left of the diagonal are skipped. With split-K, each block comes once for every split.
  __device__ TileScheduler(int rows, int columns, bool diagonal, int splits = 1)
      : block_rows_(ceil_div(rows, Side)),
        block_columns_(ceil_div(columns, Side)),
        diagonal_(diagonal),
        splits_(splits) {}

  /// Moves to this thread block's next block, or returns false if there is none.
  __device__ bool next() {
    constexpr int strip_rows = 12;
    index_ += gridDim.x;
    for (; strip_ < block_rows_; strip_ += strip_rows) {
      // On a diagonal tile a strip starts with a triangle, whose block columns hold 1, 2, ... blocks.
      const int height = lesser(strip_rows, block_rows_ - strip_);
      const int triangle = diagonal_ ? height * (height + 1) / 2 : 0;
      const int first_whole = diagonal_ ? strip_ + height : 0;
      const int blocks = triangle + height * (block_columns_ - first_whole);
      if (index_ >= blocks * splits_) {
        index_ -= blocks * splits_;
        continue;
      }
      split = index_ / blocks;
      int place = index_ % blocks;
      int block_column = strip_;
      if (place < triangle) {
        for (int filled = 1; place >= filled; ++filled, ++block_column) place -= filled;
      } else {
        block_column = first_whole + (place - triangle) / height;
        place = (place - triangle) % height;
      }
      row = (strip_ + place) * Side;
      column = block_column * Side;
      return true;
    }
    return false;
  }

  /// The block's first cell in the tile.
  int row = 0;
  int column = 0;
  int split = 0;

 private:
  int block_rows_;
  int block_columns_;
  bool diagonal_;
  int splits_;
  int strip_ = 0;
  /// Counted from the start of the strip.
  int index_ = static_cast<int>(blockIdx.x) - static_cast<int>(gridDim.x);
};

}  // namespace corr::kernels
