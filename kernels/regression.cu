#include <type_traits>

#include "row_stages.hpp"
#include "warp_rows.cuh"

// One kernel for each of the five steps of math/residuals.hpp.
namespace corr::kernels {
namespace {

constexpr int warps = RegressionScratch::fits_in_block;
constexpr int threads = warps * warp_size;
/// In the two products, so many rows share each load of the basis, which is too large for a multiprocessor's cache.
constexpr int block_rows = 32;
/// They take so many columns of the basis at once.
constexpr int block_columns = 40;

template <class T>
struct StoredValues {
  const T* row;

  __device__ StoredValues(const RawRows& rows, const TieSpan*, Index index)
      : row(static_cast<const T*>(rows.row(index).data)) {}
  __device__ double operator[](Index k) const { return row[k]; }
};

/// Twice the average ranks, less 1.
struct StoredRanks {
  const TieSpan* row;

  __device__ StoredRanks(const RawRows& rows, const TieSpan* ranks, Index index) : row(ranks + index * rows.columns) {}
  __device__ double operator[](Index k) const {
    const TieSpan span = row[k];
    return span.end > 0 ? static_cast<unsigned>(span.begin) + static_cast<unsigned>(span.end) : math::not_a_number;
  }
};

template <class Row, class AnyWeights>
__global__ void __launch_bounds__(threads)
    centre_rows(RawRows from, const TieSpan* ranks, AnyWeights weights, math::OwnValues* owns, RawRows to) {
  const Index index = WarpTeam<>::index();
  if (index >= from.rows) return;
  const Row row(from, ranks, index);
  const math::OwnValues own = math::measure_own(RowWarp{}, row, from.columns, weights, true);
  math::write_deviations(RowWarp{}, row, from.columns, own, writable_row(to, index));
  if (lane_index() == 0) owns[index] = own;
}

/// A stretch of observations of some rows, in shared memory. The odd length puts the rows in different banks.
constexpr int stretch = 64;
template <int Rows>
using Stretches = double[Rows][stretch + 1];

/// Copies this thread's observation, times a factor, of some of the first `count` rows. The other rows become 0.
template <int Rows>
__device__ void load_stretches(Stretches<Rows>& stretches, const double* first, Index stride, int count,
                               double factor) {
  constexpr int step = threads / stretch;
  const int own = static_cast<int>(threadIdx.x) / stretch;
  const double* from = first + own * stride;
  double values[Rows / step];
#pragma unroll
  for (int i = 0; i < Rows / step; ++i, from += step * stride) values[i] = own + i * step < count ? __ldg(from) : 0;
#pragma unroll
  for (int i = 0; i < Rows / step; ++i) stretches[own + i * step][threadIdx.x % stretch] = values[i] * factor;
}

/// A warp takes a share of each stretch, for all of the block's rows and columns. Its lanes form a grid of 4 by 8, and
/// each has every fourth row and every eighth column.
__global__ void __launch_bounds__(threads, 2)
    project_rows(RawRows rows, math::Basis basis, math::Weights weights, double* coefficients) {
  constexpr int down = 4;
  constexpr int own_rows = block_rows / down;
  constexpr int across = warp_size / down;
  __shared__ Stretches<block_rows> values;
  __shared__ Stretches<block_columns> columns;
  const Index row_blocks = ceil_div(rows.rows, block_rows);
  const Index first_row = blockIdx.x % row_blocks * block_rows;
  const Index first_column = blockIdx.x / row_blocks * block_columns;
  const int height = static_cast<int>(lesser<Index>(block_rows, rows.rows - first_row));
  const int width = static_cast<int>(lesser<Index>(block_columns, basis.count - first_column));
  const int warp = static_cast<int>(threadIdx.x / warp_size);
  const int top = lane_index() / across;
  const int left = lane_index() % across;

  double sums[own_rows][block_columns / across] = {};
  for (Index start = 0; start < rows.columns; start += stretch) {
    const Index k = start + threadIdx.x % stretch;
    const bool inside = k < rows.columns;
    const double weight = inside ? weights[k] : 0;
    load_stretches(values, writable_row(rows, first_row) + k, rows.stride, inside ? height : 0, 1);
    load_stretches(columns, basis[first_column] + k, basis.observations, inside ? width : 0, weight);
    __syncthreads();
#pragma unroll 1
    for (int place = warp; place < stretch; place += warps) {
      double value[own_rows];
#pragma unroll
      for (int i = 0; i < own_rows; ++i) value[i] = values[top + i * down][place];
#pragma unroll
      for (int j = 0; j < block_columns / across; ++j) {
        // Most cards have few float64 units, so a few regressors must not cost what forty do.
        if (j * across >= width) break;
        const double column = columns[left + j * across][place];
#pragma unroll
        for (int i = 0; i < own_rows; ++i) sums[i][j] += value[i] * column;
      }
    }
    __syncthreads();
  }

  // The warps add theirs in turn, so that the order is always the same.
  static_assert(block_columns <= stretch);
  Stretches<block_rows>& totals = values;
  for (int turn = 0; turn < warps; ++turn) {
#pragma unroll
    for (int i = 0; i < own_rows; ++i) {
#pragma unroll
      for (int j = 0; j < block_columns / across; ++j) {
        double& total = totals[top + i * down][left + j * across];
        if (turn == warp) total = (turn == 0 ? 0 : total) + sums[i][j];
      }
    }
    __syncthreads();
  }
  for (int cell = static_cast<int>(threadIdx.x); cell < height * width; cell += threads) {
    coefficients[(first_row + cell / width) * basis.count + first_column + cell % width] =
        totals[cell / width][cell % width];
  }
}

template <class Row>
__global__ void __launch_bounds__(threads, 2)
    adjust_for_gaps(RawRows from, const TieSpan* ranks, math::Basis basis, math::Weights weights,
                    RegressionScratch scratch, RawRows to) {
  const RowWarp warp;
  double* room = scratch.fits + WarpTeam<>::index() * basis.fit_scratch();
  for (Index index = WarpTeam<>::index(); index < from.rows; index += Index{gridDim.x} * warps) {
    if (scratch.owns[index].stats.present == from.columns) continue;
    math::OwnFit<RowWarp, Row, math::Weights>(warp, Row(from, ranks, index), scratch.owns[index], basis, weights, room)
        .adjust(writable_row(to, index), scratch.coefficients + index * basis.count);
  }
}

constexpr int block_observations = 128;

/// A thread takes some rows at two observations, so that each load serves several products.
__global__ void __launch_bounds__(threads, 2)
    subtract_fits(RawRows rows, math::Basis basis, const double* coefficients) {
  constexpr int own_places = 2;
  constexpr int across = block_observations / own_places;
  constexpr int own_rows = block_rows / (threads / across);
  __shared__ __align__(16) double shares[block_columns][block_rows];
  const Index stretches = ceil_div(rows.columns, block_observations);
  const Index first_row = blockIdx.x / stretches * block_rows;
  const int height = static_cast<int>(lesser<Index>(block_rows, rows.rows - first_row));
  const int top = static_cast<int>(threadIdx.x) / across * own_rows;
  const Index first_place = blockIdx.x % stretches * block_observations + threadIdx.x % across;

  double left[own_rows][own_places] = {};
  const auto for_each_cell = [&](auto visit) {
    double* row = writable_row(rows, first_row + top) + first_place;
#pragma unroll
    for (int i = 0; i < own_rows; ++i, row += rows.stride) {
#pragma unroll
      for (int k = 0; k < own_places; ++k) {
        if (top + i < height && first_place + k * across < rows.columns) visit(left[i][k], row[k * across]);
      }
    }
  };
  for_each_cell([](double& value, double cell) { value = cell; });
  for (Index first = 0; first < basis.count; first += block_columns) {
    const int width = static_cast<int>(lesser<Index>(block_columns, basis.count - first));
    for (int cell = static_cast<int>(threadIdx.x); cell < width * block_rows; cell += threads) {
      const Index row = first_row + lesser(cell % block_rows, height - 1);
      shares[cell / block_rows][cell % block_rows] = coefficients[row * basis.count + first + cell / block_rows];
    }
    __syncthreads();
#pragma unroll 4
    for (int j = 0; j < width; ++j) {
#pragma unroll
      for (int k = 0; k < own_places; ++k) {
        const double value = __ldg(basis[first + j] + lesser(first_place + k * across, rows.columns - 1));
#pragma unroll
        for (int i = 0; i < own_rows; ++i) left[i][k] -= shares[j][top + i] * value;
      }
    }
    __syncthreads();
  }
  for_each_cell([](double value, double& cell) { cell = value; });
}

template <class Row, class AnyWeights>
__global__ void __launch_bounds__(threads) finish_rows(RawRows from, const TieSpan* ranks, AnyWeights weights,
                                                       Index basis_columns, RegressionScratch scratch, RawRows to) {
  const Index index = WarpTeam<>::index();
  if (index >= from.rows) return;
  const math::OwnValues own = scratch.owns[index];
  const math::RowStats& stats = own.stats;
  if (stats.present == from.columns && stats.centring.scale == 1) {
    // Nothing is to be done if the coefficients show that much of the row is left, and that spares reading it.
    const double* shares = scratch.coefficients + index * basis_columns;
    const double fitted = RowWarp{}.total(basis_columns, [=](Index j) { return shares[j] * shares[j]; });
    if (fitted < (1 - 1e-6) * stats.norm * stats.norm) return;
  }
  math::finish_residuals(RowWarp{}, Row(from, ranks, index), from.columns, own, weights, writable_row(to, index));
}

template <class Row>
void launch_regress(const RawRows& from, const TieSpan* ranks, const math::Basis& basis, const math::Weights& weights,
                    const RegressionScratch& scratch, const RawRows& to, cudaStream_t stream) {
  const Index warp_blocks = ceil_div(from.rows, warps);
  const Index row_blocks = ceil_div(from.rows, block_rows);
  const auto launch = [&](auto own_weights) {
    centre_rows<Row><<<warp_blocks, threads, 0, stream>>>(from, ranks, own_weights, scratch.owns, to);
    project_rows<<<row_blocks * ceil_div(basis.count, block_columns), threads, 0, stream>>>(to, basis, weights,
                                                                                            scratch.coefficients);
    adjust_for_gaps<Row>
        <<<lesser(warp_blocks, scratch.fit_blocks), threads, 0, stream>>>(from, ranks, basis, weights, scratch, to);
    subtract_fits<<<row_blocks * ceil_div(from.columns, block_observations), threads, 0, stream>>>(
        to, basis, scratch.coefficients);
    finish_rows<Row><<<warp_blocks, threads, 0, stream>>>(from, ranks, own_weights, basis.count, scratch, to);
  };
  if constexpr (!std::is_same_v<Row, StoredRanks>) {
    if (weights.given()) return launch(weights);
  }
  launch(math::EqualWeights{});
}

}  // namespace

void regress_rows(const RawRows& from, const TieSpan* ranks, const math::Basis& basis, const math::Weights& weights,
                  const RegressionScratch& scratch, const RawRows& to, cudaStream_t stream) {
  const auto launcher = ranks != nullptr ? launch_regress<StoredRanks>
                        : from.f64       ? launch_regress<StoredValues<double>>
                                         : launch_regress<StoredValues<float>>;
  launcher(from, ranks, basis, weights, scratch, to, stream);
}

}  // namespace corr::kernels
