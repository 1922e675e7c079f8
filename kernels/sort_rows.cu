#include <cub/block/block_merge_sort.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>

#include "precondition.hpp"
#include "sort_rows.hpp"
#include "teams.cuh"

namespace corr::kernels {
namespace {

constexpr int threads = 256;

/// Missing values sort last.
template <class T>
__device__ T key_of(T value) {
  return isfinite(value) ? value : static_cast<T>(math::infinity);
}

/// A block sorts a row into the first of the scratch buffers. The merge sort is stable, so the padding, which comes
/// last and counts as missing, stays behind the row's own gaps. An odd number of values for each thread keeps their
/// places in shared memory in different banks.
template <class T, int Threads, int Each>
__global__ void __launch_bounds__(Threads) sort_in_shared(RawRows raw, Index first_row, SortScratch scratch) {
  using Sort = cub::BlockMergeSort<T, Threads, Each, int>;
  __shared__ union {
    typename Sort::TempStorage sort;
    T keys[Threads * Each];
    int observations[Threads * Each];
  } shared;
  const int columns = static_cast<int>(raw.columns);
  const int first = static_cast<int>(threadIdx.x) * Each;
  const T* values = static_cast<const T*>(raw.row(first_row + blockIdx.x).data);
  T keys[Each];
  int observations[Each];
#pragma unroll
  for (int k = 0; k < Each; ++k) {
    keys[k] = key_of(first + k < columns ? values[first + k] : static_cast<T>(math::infinity));
    observations[k] = first + k;
  }
  Sort(shared.sort).StableSort(keys, observations, [](T a, T b) { return a < b; });
  // Each thread holds a run of the sorted row. Shared memory turns the runs into coalesced stores.
  const auto write = [&](const auto& own, auto* staged, auto* out) {
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Each; ++k) staged[first + k] = own[k];
    __syncthreads();
    for (int k = threadIdx.x; k < columns; k += Threads) out[Index{blockIdx.x} * columns + k] = staged[k];
  };
  write(keys, shared.keys, static_cast<T*>(scratch.keys[0]));
  write(observations, shared.observations, scratch.observations[0]);
}

/// Launches the smallest block that holds a row.
template <class T, int Threads = warp_size, int Each = 5>
void launch_in_shared(const RawRows& raw, Index first_row, int rows, const SortScratch& scratch, cudaStream_t stream) {
  if constexpr (Threads * Each < SortScratch::longest_in_shared) {
    constexpr int next_threads = Each < 9 ? Threads : 2 * Threads;
    if (raw.columns > Threads * Each) {
      return launch_in_shared < T, next_threads, next_threads < 256 ? 9 : 11 > (raw, first_row, rows, scratch, stream);
    }
  }
  sort_in_shared<T, Threads, Each><<<rows, Threads, 0, stream>>>(raw, first_row, scratch);
}

template <class T>
__global__ void make_keys(RawRows raw, Index first_row, int rows, SortScratch scratch) {
  const Index cell = global_thread();
  const int columns = static_cast<int>(raw.columns);
  if (cell <= rows) scratch.offsets[cell] = static_cast<int>(cell) * columns;
  if (cell >= rows * raw.columns) return;
  const int row = static_cast<int>(cell) / columns;
  const int column = static_cast<int>(cell) % columns;
  static_cast<T*>(scratch.keys[0])[cell] = key_of(static_cast<const T*>(raw.row(first_row + row).data)[column]);
  scratch.observations[0][cell] = column;
}

/// The first position in [low, high) that is not `before`.
template <class Before>
__device__ int partition_point(int low, int high, Before before) {
  while (low < high) {
    const int middle = low + (high - low) / 2;
    before(middle) ? low = middle + 1 : high = middle;
  }
  return low;
}

/// A block for each row. Scattered stores to global memory are slow, so it first inverts the order, in shared memory if
/// the row fits, and then goes through the observations in their own order.
template <class T>
__global__ void write_ranks(Ranks ranks, Index first_row, int columns, const T* keys, const int* observations,
                            bool in_shared_memory) {
  extern __shared__ int shared_positions[];
  const BlockTeam team;
  const T* sorted = keys + team.index() * columns;
  const int* order = observations + team.index() * columns;
  const Index start = (first_row + team.index()) * columns;
  int* positions = in_shared_memory ? shared_positions : ranks.position + start;
  team.for_loaded<4>(
      columns, [&](int k) { return order[k]; },
      [&](int k, int observation) {
        ranks.order[start + k] = observation;
        positions[observation] = k;
      });
  __syncthreads();
  math::Ties ties;
  for (int observation = team.member(); observation < columns; observation += team.size()) {
    const int k = positions[observation];
    const T value = sorted[k];
    TieSpan span{0, 0};
    if (isfinite(value)) {
      span = {k, k + 1};
      if (k > 0 && sorted[k - 1] == value) span.begin = partition_point(0, k, [&](int i) { return sorted[i] < value; });
      if (k + 1 < columns && sorted[k + 1] == value) {
        span.end = partition_point(k, columns, [&](int i) { return sorted[i] <= value; });
      }
      ties.add_member(span.end - span.begin);
    }
    ranks.position[start + observation] = span.end > 0 ? k : -1;
    ranks.span[start + observation] = span;
  }
  ties = {team.sum(ties.pairs), team.sum(ties.triples)};
  if (team.member() == 0) ranks.ties[first_row + team.index()] = ties;
}

template <class T>
__global__ void write_biweights(math::RowStats* stats, int rows, int columns, const T* keys, double max_outliers) {
  const Index row = global_thread();
  if (row >= rows) return;
  const T* sorted = keys + row * columns;
  const int present = partition_point(0, columns, [&](int i) { return isfinite(sorted[i]); });
  stats[row].centring = present > 0 ? math::biweight_centring(sorted, present, max_outliers) : math::Centring{};
}

template <class T>
cudaError_t sort_as(const PanelView& panel, const SortScratch& scratch, cudaStream_t stream, double max_outliers) {
  const int columns = static_cast<int>(panel.raw.columns);
  for (Index first = 0; first < panel.raw.rows; first += scratch.rows) {
    const int rows = static_cast<int>(lesser(scratch.rows, panel.raw.rows - first));
    cub::DoubleBuffer<T> keys(static_cast<T*>(scratch.keys[0]), static_cast<T*>(scratch.keys[1]));
    cub::DoubleBuffer<int> observations(scratch.observations[0], scratch.observations[1]);
    if (scratch.in_shared_memory) {
      launch_in_shared<T>(panel.raw, first, rows, scratch, stream);
    } else {
      make_keys<T>
          <<<ceil_div(Index{rows} * (columns + 1) + 1, threads), threads, 0, stream>>>(panel.raw, first, rows, scratch);
      std::size_t bytes = SortScratch::library_bytes;
      const cudaError_t status =
          cub::DeviceSegmentedRadixSort::SortPairs(scratch.library, bytes, keys, observations, rows * columns, rows,
                                                   scratch.offsets, scratch.offsets + 1, 0, 8 * sizeof(T), stream);
      if (status != cudaSuccess) return status;
    }
    if (panel.ranks.span != nullptr) {
      const int team = columns <= 128 ? warp_size : columns <= 1024 ? 128 : columns <= 16384 ? threads : 1024;
      const std::size_t bytes = scratch.in_shared_memory ? columns * sizeof(int) : 0;
      write_ranks<<<rows, team, bytes, stream>>>(panel.ranks, first, columns, keys.Current(), observations.Current(),
                                                 scratch.in_shared_memory);
    } else {
      write_biweights<<<ceil_div(rows, warp_size), warp_size, 0, stream>>>(panel.stats + first, rows, columns,
                                                                           keys.Current(), max_outliers);
    }
  }
  return cudaSuccess;
}

}  // namespace

cudaError_t sort_rows(const PanelView& panel, const SortScratch& scratch, cudaStream_t stream, double max_outliers) {
  require(scratch.rows > 0, "there is room to sort a row");
  require(!scratch.in_shared_memory || panel.raw.columns <= SortScratch::longest_in_shared, "a row fits shared memory");
  return (panel.raw.f64 ? sort_as<double> : sort_as<float>)(panel, scratch, stream, max_outliers);
}

}  // namespace corr::kernels
