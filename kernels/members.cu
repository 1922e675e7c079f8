#include <cuda_pipeline_primitives.h>

#include <cstdint>

#include "math/moments.hpp"
#include "members.hpp"
#include "precondition.hpp"
#include "squares.cuh"

namespace corr::kernels {
namespace {

constexpr int threads = 256;

dim3 squares_of(Index rows, Index columns, Index members) {
  require(members <= MemberTiles::most_members, "a grid holds the members");
  return {static_cast<unsigned>(count_squares(rows, columns)), static_cast<unsigned>(members)};
}

template <class T>
__global__ void gather(Strided from, Index member_stride, T* to, Extent extent) {
  __shared__ T turned[Square::cells];
  const Square square(extent.rows, extent.columns);
  const T* member = static_cast<const T*>(from.data) + blockIdx.y * member_stride;
  square.for_each(llabs(from.column_stride) <= llabs(from.row_stride), [&](Index i, Index j, int cell) {
    turned[cell] = member[i * from.row_stride + j * from.column_stride];
  });
  __syncthreads();
  square.for_each(true, [&](Index i, Index j, int cell) {
    to[(blockIdx.y * extent.rows + i) * extent.columns + j] = turned[cell];
  });
}

/// Contiguous rows need no turning, so a warp copies each.
template <class T>
__global__ void gather_rows(Strided from, Index member_stride, T* to, Extent extent) {
  const WarpTeam<> warp;
  if (warp.index() >= extent.rows) return;
  const T* row = static_cast<const T*>(from.data) + blockIdx.y * member_stride + warp.index() * from.row_stride;
  T* copy = to + (blockIdx.y * extent.rows + warp.index()) * extent.columns;
  warp.for_loaded<8>(
      static_cast<int>(extent.columns), [&](int k) { return row[k]; }, [&](int k, T value) { copy[k] = value; });
}

template <class T>
void launch_gather(const Strided& from, Index member_stride, T* to, const Extent& extent, Index count,
                   cudaStream_t stream) {
  dim3 grid = squares_of(extent.rows, extent.columns, count);
  if (from.column_stride == 1) grid.x = ceil_div(extent.rows * warp_size, square_threads);
  const auto kernel = from.column_stride == 1 ? gather_rows<T> : gather<T>;
  kernel<<<grid, square_threads, 0, stream>>>(from, member_stride, to, extent);
}

constexpr int patch_side = 4;

template <class T>
struct alignas(16) Four {
  T value[4];
};

constexpr int patch_threads = 128;

/// The rows of consecutive members, as vectors.
template <class T>
struct VectorRows {
  const Four<T>* first;
  int pitch;

  __device__ const Four<T>* operator[](Index row) const { return first + row * pitch; }
};

/// Odd, so that the same vector of neighbouring rows lies in different banks.
__host__ __device__ int staged_pitch(const Operand& operand) { return static_cast<int>(operand.depth / 4) | 1; }

/// Starts to copy `count` rows to shared memory.
template <class T>
__device__ VectorRows<T> stage_rows(const VectorRows<T>& from, int count, int pitch, Four<T>* to) {
  constexpr int piece = 16;
  for (int index = static_cast<int>(threadIdx.x); index < count * from.pitch; index += patch_threads) {
    char* target = reinterpret_cast<char*>(to + index + (pitch == from.pitch ? 0 : index / from.pitch));
#pragma unroll
    for (int byte = 0; byte < sizeof(Four<T>); byte += piece) {
      __pipeline_memcpy_async(target + byte, reinterpret_cast<const char*>(from.first + index) + byte, piece);
    }
  }
  return {to, pitch};
}

/// Each thread sums 4 x 4 pairs in registers. A pair and its mirror image add the same products in the same order, so
/// they agree to the bit.
///
/// A warp reads eight or more rows at once, which costs the L1 cache a cycle for each. So where a block's members fit
/// in shared memory, they are `Staged` there.
template <class T, bool Staged>
__global__ void __launch_bounds__(patch_threads, sizeof(T) == 4 ? 4 : 2)
    multiply_small(Operand left, Operand right, MemberTiles tiles) {
  // Short chunks, totalled in float64, keep a spike from rounding away the terms after it.
  constexpr int chunk = 64;
  const auto rows = static_cast<int>(tiles.first.rows);
  const auto columns = static_cast<int>(tiles.first.columns);
  const auto steps = static_cast<int>(left.depth / 4);
  const int across = (columns + patch_side - 1) / patch_side;
  const int patches = (rows + patch_side - 1) / patch_side * across;
  const Index first_thread = Index{blockIdx.x} * patch_threads;
  const Index first_member = first_thread / patches;
  const int first_patch = static_cast<int>(first_thread - first_member * patches);
  const int members =
      static_cast<int>(lesser<Index>(tiles.count - first_member, (first_patch + patch_threads - 1) / patches + 1));
  VectorRows<T> of_left{static_cast<const Four<T>*>(left.row(first_member * rows)), steps};
  VectorRows<T> of_right{static_cast<const Four<T>*>(right.row(first_member * columns)), steps};
  if constexpr (Staged) {
    extern __shared__ __align__(16) unsigned char storage[];
    auto* room = reinterpret_cast<Four<T>*>(storage);
    const int pitch = staged_pitch(left);
    of_left = stage_rows(of_left, members * rows, pitch, room);
    of_right =
        tiles.first.diagonal ? of_left : stage_rows(of_right, members * columns, pitch, room + members * rows * pitch);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
  }
  const int own = (first_patch + static_cast<int>(threadIdx.x)) / patches;
  if (own >= members) return;
  const Index member = first_member + own;
  const int patch = first_patch + static_cast<int>(threadIdx.x) - own * patches;
  const int top = patch / across * patch_side;
  const int start = patch % across;
  const Four<T>* a[patch_side];
  const Four<T>* b[patch_side];
#pragma unroll
  for (int e = 0; e < patch_side; ++e) {
    a[e] = of_left[own * rows + lesser(top + e, rows - 1)];
    b[e] = of_right[own * columns + lesser(start + e * across, columns - 1)];
  }
  double totals[patch_side][patch_side]{};
  for (int first = 0; first < steps; first += chunk) {
    T sums[patch_side][patch_side]{};
    for (int step = first; step < lesser(first + chunk, steps); ++step) {
      Four<T> x[patch_side];
      Four<T> y[patch_side];
#pragma unroll
      for (int e = 0; e < patch_side; ++e) x[e] = a[e][step], y[e] = b[e][step];
#pragma unroll
      for (int term = 0; term < 4 * patch_side * patch_side; ++term) {
        const int i = term / patch_side % patch_side;
        const int j = term % patch_side;
        const int k = term / (patch_side * patch_side);
        sums[i][j] = fma(x[i].value[k], y[j].value[k], sums[i][j]);
      }
    }
#pragma unroll
    for (int cell = 0; cell < patch_side * patch_side; ++cell) {
      totals[cell / patch_side][cell % patch_side] += sums[cell / patch_side][cell % patch_side];
    }
  }
#pragma unroll
  for (int cell = 0; cell < patch_side * patch_side; ++cell) {
    const int i = top + cell / patch_side;
    const int j = start + cell % patch_side * across;
    if (i >= rows || j >= columns) continue;
    const T r = static_cast<T>(totals[cell / patch_side][cell % patch_side]);
    tiles.first.r.at<T>(member * rows + i, j) =
        tiles.first.diagonal && i == j && !isnan(r) ? 1 : math::clamp_correlation(r);
  }
}

template <class T>
__global__ void clamp(MemberTiles tiles) {
  __shared__ T turned[Square::cells];
  const TileView tile = tiles[blockIdx.y];
  const Square square(tile.rows, tile.columns);
  if (tile.diagonal && square.left() < square.top()) return;
  square.for_each(true, [&](Index i, Index j, int cell) {
    if (tile.diagonal && j < i) return;
    T& r = tile.r.at<T>(i, j);
    turned[cell] = r = tile.diagonal && i == j && !isnan(r) ? 1 : math::clamp_correlation(r);
  });
  if (!tile.diagonal) return;
  __syncthreads();
  square.for_each(false, [&](Index i, Index j, int cell) {
    if (j > i) tile.r.at<T>(j, i) = turned[cell];
  });
}

__global__ void set_own_pairs_to_one(MemberTiles tiles, OwnColumns own) {
  const TileView& tile = tiles.first;
  const Index row = global_thread();
  if (row >= tiles.count * tile.rows) return;
  const Index column = own[row % tile.rows];
  if (column >= 0 && column < tile.columns && !isnan(tile.get_r(row, column))) tile.set_r(row, column, 1);
}

/// Every step is symmetric in a pair's two rows, so a cell and its mirror image need not be done together.
template <class T>
__global__ void __launch_bounds__(threads)
    finish(const math::RowStats* left, const math::RowStats* right, Index observations, Epilogue epilogue,
           math::StudentCurve complete_curve, MemberTiles tiles, TileStatus* status) {
  const TileView& tile = tiles.first;
  const Index row = global_thread() / tile.columns;
  const Index column = global_thread() - row * tile.columns;
  if (row >= tiles.count * tile.rows) return;
  const bool needs_stats = epilogue.gaps || epilogue.covariance;
  const math::RowStats& a = left[row];
  const math::RowStats& b = right[needs_stats ? row / tile.rows * tile.columns + column : 0];
  const bool complete = !epilogue.gaps || (a.present == observations && b.present == observations);
  T& r = tile.r.at<T>(row, column);
  if (complete && tile.n.data != nullptr) tile.n.at<int>(row, column) = static_cast<int>(observations);
  if (epilogue.covariance) {
    if (complete) r = math::covariance_of<T>({r, a.spread(), b.spread(), a.centring.scale, b.centring.scale});
    if (isinf(r)) status->covariance_out_of_range = 1;
  }
  if (epilogue.student_p) {
    tile.p.at<double>(row, column) =
        complete || isnan(r) ? complete_curve(r) : epilogue.student.p_value(r, tile.n.at<int>(row, column));
  }
  if (!epilogue.value_map.is_identity()) r = epilogue.value_map(r, tile.diagonal && row % tile.rows == column);
}

template <class T>
__global__ void condense(Plane from, Index side, Strided to) {
  Square(side, side).for_each(true, [&](Index i, Index j, int) {
    if (j <= i) return;
    static_cast<T*>(to.data)[blockIdx.y * to.row_stride + math::condensed_index(i, j, side) * to.column_stride] =
        from.at<T>(blockIdx.y * side + i, j);
  });
}

template <class T>
__global__ void __launch_bounds__(square_threads) add_members(MemberTiles tiles, MeanStep step) {
  constexpr int in_flight = 8;
  __shared__ T turned[Square::cells];
  const TileView& tile = tiles.first;
  const Square square(tile.rows, tile.columns);
  if (tile.diagonal && square.left() < square.top()) return;
  const Index member_stride = tile.rows * tile.r.stride;
  square.for_each(true, [&](Index i, Index j, int cell) {
    if (tile.diagonal && j < i) return;
    double sum = step.first ? 0 : step.sums.at<double>(i, j);
    int count = step.first ? 0 : step.counts.at<int>(i, j);
    const T* next = &tile.r.at<T>(i, j);
    for (int left = static_cast<int>(tiles.count); left > 0; left -= in_flight, next += in_flight * member_stride) {
      T values[in_flight];
#pragma unroll
      for (int k = 0; k < in_flight; ++k) values[k] = k < left ? next[k * member_stride] : math::not_a_number;
#pragma unroll
      for (const T value : values) {
        if (isnan(value)) continue;
        sum += step.rule.term(value);
        ++count;
      }
    }
    if (step.last) {
      step.mean.at<T>(i, j) = turned[cell] = step.rule.mean<T>(sum, count, j == (tile.diagonal ? i : step.own[i]));
    } else {
      step.sums.at<double>(i, j) = sum;
      step.counts.at<int>(i, j) = count;
    }
  });
  if (!step.last || !tile.diagonal) return;
  __syncthreads();
  square.for_each(false, [&](Index i, Index j, int cell) {
    if (j > i) step.mean.at<T>(j, i) = turned[cell];
  });
}

}  // namespace

void gather_members(const Strided& from, Index member_stride, void* to, const Extent& extent, Index count,
                    cudaStream_t stream) {
  if (extent.element_bytes == 8) {
    launch_gather(from, member_stride, static_cast<std::uint64_t*>(to), extent, count, stream);
  } else {
    launch_gather(from, member_stride, static_cast<std::uint32_t*>(to), extent, count, stream);
  }
}

void multiply_small_members(const Operand& left, const Operand& right, const MemberTiles& tiles, cudaStream_t stream) {
  require(left.depth % 4 == 0 && left.depth == right.depth, "the rows are whole vectors");
  const Index patches = ceil_div(tiles.first.rows, patch_side) * ceil_div(tiles.first.columns, patch_side);
  // A block may start within one member and end within another.
  const Index members = ceil_div(patch_threads, patches) + (patch_threads % patches == 0 ? 0 : 1);
  const Index rows = tiles.first.rows + (tiles.first.diagonal ? 0 : tiles.first.columns);
  const Index bytes = members * rows * staged_pitch(left) * 4 * (tiles.first.f64 ? 8 : 4);
  constexpr Index default_shared_bytes = 48 << 10;
  const bool staged = bytes <= default_shared_bytes;
  const auto kernel = tiles.first.f64 ? (staged ? multiply_small<double, true> : multiply_small<double, false>)
                                      : (staged ? multiply_small<float, true> : multiply_small<float, false>);
  kernel<<<ceil_div(patches * tiles.count, patch_threads), patch_threads, staged ? bytes : 0, stream>>>(left, right,
                                                                                                        tiles);
}

void clamp_members(const MemberTiles& tiles, cudaStream_t stream) {
  const auto kernel = tiles.first.f64 ? clamp<double> : clamp<float>;
  kernel<<<squares_of(tiles.first.rows, tiles.first.columns, tiles.count), square_threads, 0, stream>>>(tiles);
}

void set_members_own_pairs(const MemberTiles& tiles, const OwnColumns& own, cudaStream_t stream) {
  set_own_pairs_to_one<<<ceil_div(tiles.count * tiles.first.rows, threads), threads, 0, stream>>>(tiles, own);
}

void finish_members(const PanelView& left, const PanelView& right, const Epilogue& epilogue, const MemberTiles& tiles,
                    TileStatus* status, cudaStream_t stream) {
  const Index observations = left.raw.columns;
  const auto kernel = tiles.first.f64 ? finish<double> : finish<float>;
  kernel<<<ceil_div(tiles.count * tiles.first.rows * tiles.first.columns, threads), threads, 0, stream>>>(
      left.stats, right.stats, observations, epilogue, epilogue.student.curve(observations), tiles, status);
}

void condense_members(const Plane& from, const Extent& square, Index count, const Strided& to, cudaStream_t stream) {
  const auto kernel = square.element_bytes == 8 ? condense<std::uint64_t> : condense<std::uint32_t>;
  kernel<<<squares_of(square.rows, square.rows, count), square_threads, 0, stream>>>(from, square.rows, to);
}

void add_to_mean(const MemberTiles& tiles, const MeanStep& step, cudaStream_t stream) {
  const auto kernel = tiles.first.f64 ? add_members<double> : add_members<float>;
  kernel<<<count_squares(tiles.first.rows, tiles.first.columns), square_threads, 0, stream>>>(tiles, step);
}

}  // namespace corr::kernels
