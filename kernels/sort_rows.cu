#include <cub/device/device_segmented_radix_sort.cuh>

#include "sort_rows.hpp"
#include "teams.cuh"

namespace corr::kernels {
namespace {

constexpr int threads = 256;

template <class T>
__global__ void make_keys(RawRows raw, Index first_row, int rows, SortScratch scratch) {
  const Index cell = global_thread();
  const int columns = static_cast<int>(raw.columns);
  if (cell <= rows) scratch.offsets[cell] = static_cast<int>(cell) * columns;
  if (cell >= rows * raw.columns) return;
  const int row = static_cast<int>(cell) / columns;
  const int column = static_cast<int>(cell) % columns;
  const T value = static_cast<const T*>(raw.row(first_row + row).data)[column];
  static_cast<T*>(scratch.keys[0])[cell] = isfinite(value) ? value : static_cast<T>(math::infinity);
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

template <class T>
__global__ void write_ranks(Ranks ranks, Index first_row, int columns, const T* keys, const int* observations) {
  const BlockTeam team;
  const T* sorted = keys + team.index() * columns;
  const int* order = observations + team.index() * columns;
  const Index start = (first_row + team.index()) * columns;
  math::Ties ties;
  for (int k = team.member(); k < columns; k += team.size()) {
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
    ranks.order[start + k] = order[k];
    ranks.position[start + order[k]] = span.end > 0 ? k : -1;
    ranks.span[start + order[k]] = span;
  }
  ties = {team.sum(ties.pairs), team.sum(ties.triples)};
  if (team.member() == 0) ranks.ties[first_row + team.index()] = ties;
}

template <class T>
__global__ void write_biweights(math::RowStats* stats, int rows, int columns, const T* keys) {
  const Index row = global_thread();
  if (row >= rows) return;
  const T* sorted = keys + row * columns;
  const int present = partition_point(0, columns, [&](int i) { return isfinite(sorted[i]); });
  stats[row].centring = present > 0 ? math::biweight_centring(sorted, present) : math::Centring{};
}

template <class T>
cudaError_t sort_as(const PanelView& panel, const SortScratch& scratch, cudaStream_t stream) {
  const int columns = static_cast<int>(panel.raw.columns);
  for (Index first = 0; first < panel.raw.rows; first += scratch.rows) {
    const int rows = static_cast<int>(lesser(scratch.rows, panel.raw.rows - first));
    make_keys<T>
        <<<ceil_div(Index{rows} * (columns + 1) + 1, threads), threads, 0, stream>>>(panel.raw, first, rows, scratch);
    cub::DoubleBuffer<T> keys(static_cast<T*>(scratch.keys[0]), static_cast<T*>(scratch.keys[1]));
    cub::DoubleBuffer<int> observations(scratch.observations[0], scratch.observations[1]);
    std::size_t bytes = SortScratch::library_bytes;
    const cudaError_t status =
        cub::DeviceSegmentedRadixSort::SortPairs(scratch.library, bytes, keys, observations, rows * columns, rows,
                                                 scratch.offsets, scratch.offsets + 1, 0, 8 * sizeof(T), stream);
    if (status != cudaSuccess) return status;
    if (panel.ranks.span != nullptr) {
      const int team = columns <= 128 ? warp_size : columns <= 16384 ? threads : 1024;
      write_ranks<<<rows, team, 0, stream>>>(panel.ranks, first, columns, keys.Current(), observations.Current());
    } else {
      write_biweights<<<ceil_div(rows, warp_size), warp_size, 0, stream>>>(panel.stats + first, rows, columns,
                                                                           keys.Current());
    }
  }
  return cudaSuccess;
}

}  // namespace

cudaError_t sort_rows(const PanelView& panel, const SortScratch& scratch, cudaStream_t stream) {
  return (panel.raw.f64 ? sort_as<double> : sort_as<float>)(panel, scratch, stream);
}

}  // namespace corr::kernels
