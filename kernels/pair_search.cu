#include <cuda_fp16.h>

#include "candidates.cuh"

namespace corr::kernels {
namespace {

/// A row has one warp, which meets its partners in ascending order, tile after tile. So each pair knows its place in
/// its row at once, and no sort is needed.
template <class T>
__global__ void __launch_bounds__(reducer_threads, 3)
    gather(const __grid_constant__ ReducedTile from, int begin, int end, const __grid_constant__ math::RankRange ranks,
           PairStore store) {
  const Index index = WarpTeam<>::index();
  if (begin + index >= end) return;
  const Line line = Line::pairs_of(from.tile, begin + static_cast<int>(index));
  int size = store.row_sizes[index];
  const T floor = from.filter.floor<T>();
  for_each_candidate(from, line, floor, [&](bool passes, int partner, T r) {
    math::KeptPair pair = line.pair(from, partner, r);
    passes &=
        fabs(pair.r) >= from.filter.least_magnitude && ranks.contains({from.filter.strength(r), pair.row, pair.col});
    if (passes && from.filter.most_p < 1) {
      if (from.p_values == math::PValues::student) pair.p = student_p(from.student, pair.r, pair.n);
      passes = pair.p <= from.filter.most_p;
    }
    const unsigned lanes = __ballot_sync(whole_warp, passes);
    if (lanes == 0) return;
    const Index start = lane_index() == 0 ? atomicAdd(store.size, __popc(lanes)) : 0;
    const Index place = __shfl_sync(whole_warp, start, 0) + count_below(lanes);
    if (passes && place < store.capacity) {
      store.pairs[place] = pair;
      store.ordinals[place] = size + count_below(lanes);
    }
    size += __popc(lanes);
  });
  __syncwarp();
  if (lane_index() == 0) store.row_sizes[index] = size;
}

__global__ void order(PairStore store, Index count, const Index* starts, Index first_row, PValueWish p,
                      math::KeptPair* out) {
  const Index index = global_thread();
  if (index >= count) return;
  math::KeptPair pair = store.pairs[index];
  if (p.wanted) pair.p = student_p(p.student, pair.r, pair.n);
  out[starts[pair.row - first_row] + store.ordinals[index]] = pair;
}

__device__ double least_p(const ReducedTile& from, const math::KeptPair& pair) {
  return from.p_values == math::PValues::student ? least_student_p(from.student, pair.r, pair.n) : pair.p;
}

template <class T>
__global__ void count(const __grid_constant__ ReducedTile from, math::Bins bins, bool of_p,
                      unsigned long long* totals) {
  constexpr int counters = math::Bins::count + 1;
  __shared__ unsigned counts[counters];
  BlockTeam{}.for_each(counters, [&](Index bin) { counts[bin] = 0; });
  __syncthreads();
  if (const Index row = WarpTeam<>::index(); row < from.tile.rows) {
    const Line line = Line::pairs_of(from.tile, static_cast<int>(row));
    const T floor = from.filter.floor<T>();
    const int numbers = for_each_candidate(from, line, floor, [&](bool passes, int partner, T r) {
      if (!passes) return;
      const double value = of_p ? least_p(from, line.pair(from, partner, r)) : from.filter.strength(r);
      if (!of_p || value <= from.filter.most_p) atomicAdd(&counts[bins.of(value)], 1);
    });
    atomicAdd(&counts[math::Bins::count], numbers);
  }
  __syncthreads();
  BlockTeam{}.for_each(counters, [&](Index bin) {
    if (counts[bin] > 0) atomicAdd(&totals[bin], counts[bin]);
  });
}

/// A row without correlations is NaN throughout.
__global__ void count_defined(Operand left, Index rows, Operand right, Index columns, unsigned long long* total) {
  const auto count_rows = [](const Operand& operand, Index count) {
    int defined = 0;
    BlockTeam{}.for_each(count,
                         [&](Index row) { defined += __hisnan(*static_cast<__half*>(operand.row(row))) ? 0 : 1; });
    return Index{BlockTeam{}.sum(defined)};
  };
  const Index pairs = count_rows(left, rows) * count_rows(right, columns);
  if (threadIdx.x == 0) *total += pairs;
}

__global__ void bin_magnitudes(MagnitudeCounts magnitudes, math::StudentTest student, int observations, double most_p,
                               math::Bins bins, unsigned long long* totals) {
  const Index bin = global_thread();
  const double greatest = fmin(1.0, static_cast<double>(bin + 1) / MagnitudeCounts::bins + magnitudes.margin);
  const double p = least_student_p(student, greatest, observations);
  if (p <= most_p) atomicAdd(&totals[bins.of(p)], magnitudes.counts[bin]);
}

__global__ void split(const math::KeptPair* pairs, Index count, EdgeColumns out, Index first, Index few,
                      unsigned long long* thin) {
  const Index index = global_thread();
  if (index >= count) return;
  const math::KeptPair pair = pairs[index];
  const auto put = [&](auto* array, auto value) {
    if (array != nullptr) array[first + index] = value;
  };
  put(out.row, pair.row);
  put(out.col, pair.col);
  put(out.narrow_r, static_cast<float>(pair.r));
  put(out.wide_r, pair.r);
  put(out.n, pair.n);
  put(out.p, pair.p);
  put(out.q, math::not_a_number);
  if (pair.n < few) atomicAdd(thin, 1);
}

}  // namespace

void gather_pairs(const ReducedTile& from, Index begin, Index end, const math::RankRange& ranks, const PairStore& store,
                  cudaStream_t stream) {
  (from.tile.f64
       ? gather<double>
       : gather<float>)<<<ceil_div(end - begin, reducer_warps), reducer_threads, shared_bytes_for(from), stream>>>(
      from, static_cast<int>(begin), static_cast<int>(end), ranks, store);
}

void order_pairs(const PairStore& store, Index count, const Index* starts, Index first_row, const PValueWish& p,
                 math::KeptPair* out, cudaStream_t stream) {
  order<<<ceil_div(count, reducer_threads), reducer_threads, 0, stream>>>(store, count, starts, first_row, p, out);
}

void split_pairs(const math::KeptPair* pairs, Index count, const EdgeColumns& out, Index first, Index few,
                 unsigned long long* thin, cudaStream_t stream) {
  split<<<ceil_div(count, reducer_threads), reducer_threads, 0, stream>>>(pairs, count, out, first, few, thin);
}

void count_in_bins(const ReducedTile& from, const math::Bins& bins, bool of_p, unsigned long long* counts,
                   cudaStream_t stream) {
  (from.tile.f64 ? count<double>
                 : count<float>)<<<ceil_div(from.tile.rows, reducer_warps), reducer_threads, 0, stream>>>(from, bins,
                                                                                                          of_p, counts);
}

void count_defined_pairs(const Operand& left, Index rows, const Operand& right, Index columns,
                         unsigned long long* total, cudaStream_t stream) {
  count_defined<<<1, 1024, 0, stream>>>(left, rows, right, columns, total);
}

void add_magnitudes(const MagnitudeCounts& magnitudes, const math::StudentTest& student, Index observations,
                    double most_p, const math::Bins& bins, unsigned long long* counts, cudaStream_t stream) {
  static_assert(MagnitudeCounts::bins % reducer_threads == 0);
  bin_magnitudes<<<MagnitudeCounts::bins / reducer_threads, reducer_threads, 0, stream>>>(
      magnitudes, student, static_cast<int>(observations), most_p, bins, counts);
}

}  // namespace corr::kernels
