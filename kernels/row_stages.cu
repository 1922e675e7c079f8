#include <type_traits>

#include "row_stages.hpp"
#include "warp_rows.cuh"

namespace corr::kernels {
namespace {

constexpr int block_rows = RegressionScratch::rows_in_block;
constexpr int threads = block_rows * warp_size;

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

__device__ double* writable_row(const RawRows& rows, Index index) {
  return static_cast<double*>(const_cast<void*>(rows.data)) + index * rows.stride;
}

__global__ void __launch_bounds__(threads)
    fill_rows(RawRows from, math::Weights weights, RawRows to, std::int32_t* filled) {
  const Index index = WarpTeam<>::index();
  if (index >= from.rows) return;
  const RowWarp warp;
  const RawRow row = from.row(index);
  const math::OwnValues own = math::measure_own(warp, row, from.columns, weights, true);
  const bool has_mean = own.stats.present > 0;
  const double mean = has_mean ? own.mean() : math::not_a_number;
  double* out = writable_row(to, index);
  warp.each(from.columns, [&](Index k) { out[k] = isfinite(row[k]) ? row[k] : mean; });
  if (lane_index() == 0) filled[index] = has_mean ? static_cast<int>(from.columns) - own.stats.present : 0;
}

/// The rows that a block works on, in which the last stands in for any that the panel lacks.
struct BlockRows {
  double* first;
  Index stride;
  int count;
  /// Of the first row.
  double* coefficients;
  Index coefficient_stride;

  [[nodiscard]] __device__ double* values(int row) const { return first + lesser(row, count - 1) * stride; }
  [[nodiscard]] __device__ double& coefficient(int row, Index column) const {
    return coefficients[row * coefficient_stride + column];
  }
};

/// Each warp takes some columns of the basis against all the rows, so that a load serves several products.
__device__ void project_rows(const BlockRows& rows, const math::Basis& basis, const math::Weights& weights) {
  constexpr int at_once = 3;
  for (Index first = threadIdx.x / warp_size * at_once; first < basis.count; first += block_rows * at_once) {
    double sums[block_rows][at_once] = {};
    for (Index k = lane_index(); k < basis.observations; k += warp_size) {
      double column[at_once];
#pragma unroll
      for (int j = 0; j < at_once; ++j) column[j] = basis[lesser(first + j, basis.count - 1)][k] * weights[k];
#pragma unroll
      for (int i = 0; i < block_rows; ++i) {
        const double value = rows.values(i)[k];
#pragma unroll
        for (int j = 0; j < at_once; ++j) sums[i][j] += value * column[j];
      }
    }
#pragma unroll
    for (int i = 0; i < block_rows; ++i) {
#pragma unroll
      for (int j = 0; j < at_once; ++j) {
        const double sum = WarpTeam<>{}.sum(sums[i][j]);
        if (lane_index() == 0 && first + j < basis.count) rows.coefficient(i, first + j) = sum;
      }
    }
  }
}

/// Each thread takes some observations of all the rows. The coefficients pass through shared memory, a part at a time.
__device__ void subtract_fits(const BlockRows& rows, const math::Basis& basis) {
  constexpr int at_once = 2;
  constexpr int part = 64;
  __shared__ __align__(16) double shares[part][block_rows];
  for (Index first = 0; first < basis.count; first += part) {
    const int columns = static_cast<int>(lesser<Index>(part, basis.count - first));
    for (int cell = static_cast<int>(threadIdx.x); cell < columns * block_rows; cell += threads) {
      shares[cell / block_rows][cell % block_rows] = rows.coefficient(cell % block_rows, first + cell / block_rows);
    }
    __syncthreads();
    for (Index start = threadIdx.x; start < basis.observations; start += at_once * threads) {
      double fits[block_rows][at_once] = {};
#pragma unroll 4
      for (int j = 0; j < columns; ++j) {
#pragma unroll
        for (int step = 0; step < at_once; ++step) {
          const double value = basis[first + j][lesser(start + step * threads, basis.observations - 1)];
#pragma unroll
          for (int i = 0; i < block_rows; ++i) fits[i][step] += shares[j][i] * value;
        }
      }
#pragma unroll
      for (int i = 0; i < block_rows; ++i) {
#pragma unroll
        for (int step = 0; step < at_once; ++step) {
          const Index k = start + step * threads;
          if (i < rows.count && k < basis.observations) rows.values(i)[k] -= fits[i][step];
        }
      }
    }
    __syncthreads();
  }
}

/// Kept out of line, so that the rare and long path does not take the registers of the others.
template <class Row>
__device__ __noinline__ void adjust_for_gaps(Row row, math::OwnValues own, math::Basis basis, math::Weights weights,
                                             double* deviations, double* coefficients) {
  const RowWarp warp;
  math::OwnFit<RowWarp, Row, math::Weights>(warp, row, own, basis, weights, coefficients + basis.count)
      .adjust(deviations, coefficients);
}

/// The five steps of math/residuals.hpp. A warp has a row of its own in all but the second and the fourth.
template <class Row, class AnyWeights>
__global__ void __launch_bounds__(threads, 2)
    regress(RawRows from, const TieSpan* ranks, math::Basis basis, math::Weights weights, AnyWeights own_weights,
            double* scratch, RawRows to) {
  const RowWarp warp;
  const int place = static_cast<int>(threadIdx.x / warp_size);
  const Index per_row = RegressionScratch::doubles_per_row(basis);
  for (Index first = Index{blockIdx.x} * block_rows; first < from.rows; first += Index{gridDim.x} * block_rows) {
    const BlockRows rows{writable_row(to, first), to.stride,
                         static_cast<int>(lesser<Index>(block_rows, from.rows - first)),
                         scratch + Index{blockIdx.x} * block_rows * per_row, per_row};
    const bool has_row = place < rows.count;
    const Row row(from, ranks, first + lesser(place, rows.count - 1));
    math::OwnValues own;
    if (has_row) {
      own = math::measure_own(warp, row, from.columns, own_weights, true);
      math::write_deviations(warp, row, from.columns, own, rows.values(place));
    }
    __syncthreads();
    project_rows(rows, basis, weights);
    __syncthreads();
    if (has_row && own.stats.present < from.columns) {
      adjust_for_gaps(row, own, basis, weights, rows.values(place), &rows.coefficient(place, 0));
    }
    __syncthreads();
    subtract_fits(rows, basis);
    if (has_row) math::finish_residuals(warp, row, from.columns, own, own_weights, rows.values(place));
  }
}

template <class Row>
void launch_regress(const RawRows& from, const TieSpan* ranks, const math::Basis& basis, const math::Weights& weights,
                    const RegressionScratch& scratch, const RawRows& to, cudaStream_t stream) {
  const Index blocks = lesser(ceil_div(from.rows, block_rows), scratch.blocks);
  const auto launch = [&](auto own_weights) {
    regress<Row><<<blocks, threads, 0, stream>>>(from, ranks, basis, weights, own_weights, scratch.data, to);
  };
  if constexpr (!std::is_same_v<Row, StoredRanks>) {
    if (weights.given()) return launch(weights);
  }
  launch(math::EqualWeights{});
}

__global__ void drop_biweights(const math::RowStats* before, math::RowStats* stats, Index rows) {
  const Index row = global_thread();
  if (row < rows && before[row].centring.cutoff == 0) stats[row].centring = {};
}

}  // namespace

void fill_gaps(const RawRows& from, const math::Weights& weights, const RawRows& to, std::int32_t* filled,
               cudaStream_t stream) {
  fill_rows<<<ceil_div(from.rows, block_rows), threads, 0, stream>>>(from, weights, to, filled);
}

void regress_rows(const RawRows& from, const TieSpan* ranks, const math::Basis& basis, const math::Weights& weights,
                  const RegressionScratch& scratch, const RawRows& to, cudaStream_t stream) {
  const auto launcher = ranks != nullptr ? launch_regress<StoredRanks>
                        : from.f64       ? launch_regress<StoredValues<double>>
                                         : launch_regress<StoredValues<float>>;
  launcher(from, ranks, basis, weights, scratch, to, stream);
}

void keep_unweighted(const math::RowStats* before, math::RowStats* stats, Index rows, cudaStream_t stream) {
  drop_biweights<<<ceil_div(rows, threads), threads, 0, stream>>>(before, stats, rows);
}

}  // namespace corr::kernels
