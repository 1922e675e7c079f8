#pragma once

#include "teams.cuh"

// For kernels that turn a matrix: each thread block takes a 32 x 32 square, and passes it through shared memory so that
// both its reads and its writes are coalesced.
namespace corr::kernels {

inline constexpr int square_side = 32;
inline constexpr int square_threads = 256;

inline Index count_squares(Index rows, Index columns) {
  return ceil_div(rows, square_side) * ceil_div(columns, square_side);
}

class Square {
 public:
  __device__ Square(Index rows, Index columns)
      : rows_(rows),
        columns_(columns),
        top_(Index{blockIdx.x / across(columns)} * square_side),
        left_(Index{blockIdx.x % across(columns)} * square_side) {}

  __device__ Index top() const { return top_; }
  __device__ Index left() const { return left_; }

  /// Calls visit(row, column, cell) with neighbouring threads along the rows, or else down the columns. `cell` is the
  /// place in an array of `cells` elements.
  template <class Visit>
  __device__ void for_each(bool along_rows, Visit visit) const {
    for (int slow = threadIdx.x / square_side; slow < square_side; slow += square_threads / square_side) {
      const int i = along_rows ? slow : lane_index();
      const int j = along_rows ? lane_index() : slow;
      if (top_ + i < rows_ && left_ + j < columns_) visit(top_ + i, left_ + j, cell(i, j));
    }
  }

  /// Rows are padded by one, so that a column lies in different banks.
  __device__ static int cell(int row, int column) { return row * (square_side + 1) + column; }
  static constexpr int cells = square_side * (square_side + 1);

 private:
  /// In 32 bits, because a GPU divides in software.
  __device__ static unsigned across(Index columns) { return static_cast<unsigned>(ceil_div(columns, square_side)); }

  Index rows_;
  Index columns_;
  Index top_;
  Index left_;
};

}  // namespace corr::kernels
