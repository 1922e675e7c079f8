#include "select.hpp"
#include "teams.cuh"

namespace corr::kernels {
namespace {

constexpr int threads = 256;
constexpr int warps = threads / warp_size;

template <class T>
struct alignas(4 * sizeof(T)) Four {
  T value[4];
};

/// A warp reads a patch of one row run by one column run, four columns to a lane.
constexpr int patch_columns = RunMaxima::row_run;
constexpr int patch_rows = RunMaxima::column_run;
static_assert(patch_columns == 4 * warp_size);

Index blocks_for_patches(Index rows, Index columns) {
  return ceil_div(ceil_div(rows, patch_rows) * ceil_div(columns, patch_columns), warps);
}

struct Patch {
  int top;
  int bottom;
  /// This lane's first.
  int column;

  __device__ Patch(const TileView& tile, Index begin, Index end) {
    const Index across = ceil_div(tile.columns, patch_columns);
    top = static_cast<int>(begin + WarpTeam<>::index() / across * patch_rows);
    bottom = static_cast<int>(lesser<Index>(end, top + patch_rows));
    column = static_cast<int>(WarpTeam<>::index() % across * patch_columns) + 4 * lane_index();
  }

  /// Calls visit(row, values) on the whole warp. Values past the tile's last column are NaN.
  template <class T, class Visit>
  __device__ void for_rows(const TileView& tile, Visit visit) const {
    constexpr int in_flight = 4;
    for (int start = top; start < bottom; start += in_flight) {
      Four<T> rows[in_flight];
#pragma unroll
      for (int k = 0; k < in_flight; ++k) {
        rows[k] = reinterpret_cast<const Four<T>&>(tile.r.at<T>(lesser(start + k, bottom - 1), column));
      }
#pragma unroll
      for (int k = 0; k < in_flight; ++k) {
#pragma unroll
        for (int e = 0; e < 4; ++e) {
          if (column + e >= tile.columns) rows[k].value[e] = static_cast<T>(math::not_a_number);
        }
        if (start + k < bottom) visit(start + k, rows[k]);
      }
    }
  }
};

__device__ math::Found describe(const SelectedTile& from, Index i, Index j, double r) {
  const TileView& tile = from.tile;
  return {.r = r,
          .p = from.p_values == math::PValues::in_tile ? tile.p.at<double>(i, j) : math::not_a_number,
          .row = static_cast<int>(from.first_row + i),
          .col = static_cast<int>(from.first_column + j),
          .n = tile.n.data != nullptr ? tile.n.at<int>(i, j) : static_cast<int>(from.observations)};
}

__device__ __noinline__ double least_student_p(math::StudentTest student, double r, int n) {
  return student.least_p_value(r, n);
}

__device__ double least_p(const SelectedTile& from, const math::Found& pair) {
  return from.p_values == math::PValues::student ? least_student_p(from.student, pair.r, pair.n) : pair.p;
}

/// The filter's least strength in T, such that comparing in T decides as comparing in double would.
template <class T>
__device__ T least_strength(const math::Filter& filter) {
  return sizeof(T) == 4 ? __double2float_ru(filter.least_strength) : filter.least_strength;
}

template <class T>
__global__ void find(SelectedTile from, Index begin, Index end, math::Found* found, Index capacity,
                     TileStatus* status) {
  const Patch patch(from.tile, begin, end);
  const T least = least_strength<T>(from.filter);
  patch.for_rows<T>(from.tile, [&](int i, const Four<T>& four) {
#pragma unroll
    for (int e = 0; e < 4; ++e) {
      if (from.filter.strength(four.value[e]) < least || (from.tile.diagonal && patch.column + e <= i)) continue;
      const math::Found pair = describe(from, i, patch.column + e, four.value[e]);
      if (from.filter.most_p < 1 && least_p(from, pair) > from.filter.most_p) continue;
      if (const auto place = atomicAdd(&status->found, 1); place < capacity) found[place] = pair;
    }
  });
}

__global__ void fill_p(math::StudentTest student, math::Found* found, Index count, const TileStatus* status) {
  if (status != nullptr) count = lesser<Index>(count, status->found);
  for (Index k = global_thread(); k < count; k += Index{gridDim.x} * blockDim.x) {
    found[k].p = student.p_value(found[k].r, found[k].n);
  }
}

template <class T>
__global__ void count_p(SelectedTile from, unsigned long long* histogram) {
  constexpr int counters = math::p_bins + 1;
  __shared__ unsigned counts[counters];
  BlockTeam{}.for_each(counters, [&](Index bin) { counts[bin] = 0; });
  __syncthreads();
  const Patch patch(from.tile, 0, from.tile.rows);
  const T least = least_strength<T>(from.filter);
  unsigned pairs = 0;
  patch.for_rows<T>(from.tile, [&](int i, const Four<T>& four) {
#pragma unroll
    for (int e = 0; e < 4; ++e) {
      if (isnan(four.value[e]) || (from.tile.diagonal && patch.column + e <= i)) continue;
      ++pairs;
      if (from.filter.strength(four.value[e]) < least) continue;
      const double p = least_p(from, describe(from, i, patch.column + e, four.value[e]));
      if (p <= from.filter.most_p) atomicAdd(&counts[math::p_bin(p)], 1);
    }
  });
  atomicAdd(&counts[math::p_bins], pairs);
  __syncthreads();
  BlockTeam{}.for_each(counters, [&](Index bin) {
    if (counts[bin] > 0) atomicAdd(&histogram[bin], counts[bin]);
  });
}

template <class T>
__global__ void maxima_of(SelectedTile from, RunMaxima maxima) {
  const Patch patch(from.tile, 0, from.tile.rows);
  if (patch.top >= patch.bottom) return;
  Four<float> of_columns{{-1, -1, -1, -1}};
  patch.for_rows<T>(from.tile, [&](int i, const Four<T>& four) {
    float of_row = -1;
#pragma unroll
    for (int e = 0; e < 4; ++e) {
      const T exact = from.filter.strength(four.value[e]);
      const float strength = sizeof(T) == 4 ? exact : __double2float_ru(exact);
      of_columns.value[e] = fmaxf(of_columns.value[e], strength);
      of_row = fmaxf(of_row, strength);
    }
#if __CUDA_ARCH__ >= 800
    // -1 and the floats from 0 up are ordered as their bits are.
    of_row = __int_as_float(__reduce_max_sync(whole_warp, __float_as_int(of_row)));
#else
    of_row = WarpTeam<>{}.max(of_row);
#endif
    if (lane_index() == 0) maxima.of_rows.at<float>(i, patch.column / patch_columns) = of_row;
  });
  reinterpret_cast<Four<float>&>(maxima.of_columns.at<float>(patch.top / patch_rows, patch.column)) = of_columns;
}

/// A warp for each list. It takes the most promising run first, which raises the bar for the others.
__global__ void offer(SelectedTile from, RunMaxima maxima, bool columns, math::Found* lists, Index size) {
  const TileView& tile = from.tile;
  const Index own = WarpTeam<>::index();
  if (own >= (columns ? tile.columns : tile.rows)) return;
  const Index partners = columns ? tile.rows : tile.columns;
  const int run_length = columns ? RunMaxima::column_run : RunMaxima::row_run;
  math::Found* list = lists + own * size;
  const WarpTeam<> team;
  double bar = fmax(from.filter.least_strength, from.filter.strength(list[0].r));

  const auto offer_32 = [&](Index first) {
    const Index other = first + lane_index();
    const bool exists = other < partners && !(tile.diagonal && other == own);
    const Index i = columns ? other : own;
    const Index j = columns ? own : other;
    const double r = exists ? tile.get_r(i, j) : math::not_a_number;
    double strength = from.filter.strength(r);
    while (__any_sync(whole_warp, strength >= bar)) {
      const int best = __ffs(static_cast<int>(__ballot_sync(whole_warp, strength == team.max(strength)))) - 1;
      bool taken = false;
      if (lane_index() == best) {
        math::Found pair = describe(from, i, j, r);
        if (columns) pair = {pair.r, pair.p, pair.col, pair.row, pair.n};
        taken = from.filter.before(pair, list[0]);
        math::offer(list, size, pair, from.filter);
        strength = -1;
      }
      __syncwarp();
      // What is left is weaker, or as strong with a higher index.
      if (!__any_sync(whole_warp, taken)) return;
      bar = fmax(bar, from.filter.strength(list[0].r));
    }
  };
  for (Index first_run = 0; first_run * run_length < partners; first_run += warp_size) {
    const Index run = first_run + lane_index();
    float most = -1;
    if (run * run_length < partners)
      most = columns ? maxima.of_columns.at<float>(run, own) : maxima.of_rows.at<float>(own, run);
    while (__any_sync(whole_warp, most >= bar)) {
      const int best = __ffs(static_cast<int>(__ballot_sync(whole_warp, most == team.max(most)))) - 1;
      if (lane_index() == best) most = -1;
      for (int offset = 0; offset < run_length; offset += warp_size) offer_32((first_run + best) * run_length + offset);
    }
  }
}

}  // namespace

void find_pairs(const SelectedTile& from, Index begin, Index end, math::Found* found, Index capacity,
                TileStatus* status, cudaStream_t stream) {
  (from.tile.f64 ? find<double>
                 : find<float>)<<<blocks_for_patches(end - begin, from.tile.columns), threads, 0, stream>>>(
      from, begin, end, found, capacity, status);
}

void fill_p_values(const math::StudentTest& student, math::Found* found, Index count, const TileStatus* status,
                   cudaStream_t stream) {
  fill_p<<<lesser<Index>(ceil_div(count, threads), 1024), threads, 0, stream>>>(student, found, count, status);
}

void count_p_values(const SelectedTile& from, unsigned long long* histogram, cudaStream_t stream) {
  (from.tile.f64 ? count_p<double>
                 : count_p<float>)<<<blocks_for_patches(from.tile.rows, from.tile.columns), threads, 0, stream>>>(
      from, histogram);
}

void find_maxima(const SelectedTile& from, const RunMaxima& maxima, cudaStream_t stream) {
  (from.tile.f64
       ? maxima_of<double>
       : maxima_of<float>)<<<blocks_for_patches(from.tile.rows, from.tile.columns), threads, 0, stream>>>(from, maxima);
}

void offer_to_lists(const SelectedTile& from, const RunMaxima& maxima, bool columns, math::Found* lists, Index size,
                    cudaStream_t stream) {
  offer<<<ceil_div(columns ? from.tile.columns : from.tile.rows, warps), threads, 0, stream>>>(from, maxima, columns,
                                                                                               lists, size);
}

}  // namespace corr::kernels
