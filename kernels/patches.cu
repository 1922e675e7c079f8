#include "precondition.hpp"
#include "reducers.hpp"
#include "teams.cuh"

// The kernels that look at every cell of a stored tile. A warp takes a patch, and serves its rows and its columns from
// one reading.
namespace corr::kernels {
namespace {

constexpr int threads = 256;
constexpr int warps = threads / warp_size;
static_assert(patch_columns == 4 * warp_size);

template <class T>
struct alignas(16) Four {
  T value[4];
};

Index blocks_for_patches(const TileView& tile) {
  require(tile.r.stride % patch_columns == 0, "a reduced tile's rows are whole patches");
  return ceil_div(ceil_div(tile.rows, patch_rows) * ceil_div(tile.columns, patch_columns), warps);
}

/// Each lane has four of a patch's columns.
struct Patch {
  int top;
  int bottom;
  /// This lane's first.
  int column;

  __device__ Patch(const TileView& tile, Index block) {
    const Index index = block * warps + threadIdx.x / warp_size;
    const Index across = ceil_div(tile.columns, patch_columns);
    top = static_cast<int>(index / across * patch_rows);
    bottom = static_cast<int>(lesser<Index>(tile.rows, top + patch_rows));
    column = static_cast<int>(index % across * patch_columns) + 4 * lane_index();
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

  /// Combines term(row, column, value) along each of its rows and columns, always in the same order.
  template <class T, class Stored, class Value, class Term, class Combine>
  __device__ void reduce(const TileView& tile, const RunValues& out, Value nothing, Term term, Combine combine) const {
    if (top >= bottom) return;
    Value of_columns[4] = {nothing, nothing, nothing, nothing};
    for_rows<T>(tile, [&](int row, const Four<T>& four) {
      Value of_row = nothing;
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        const Value value = term(row, column + e, four.value[e]);
        of_columns[e] = combine(of_columns[e], value);
        of_row = combine(of_row, value);
      }
      of_row = WarpTeam<>{}.reduce(of_row, combine);
      if (lane_index() == 0) out.of_rows.at<Stored>(row, column / patch_columns) = of_row;
    });
#pragma unroll
    for (int e = 0; e < 4; ++e) out.of_columns.at<Stored>(top / patch_rows, column + e) = of_columns[e];
  }
};

template <class T>
__global__ void hide(TileView tile, const Index* row_places, const Index* column_places, Index distance) {
  const Patch patch(tile, blockIdx.x);
  for (int column = patch.column; column < lesser<Index>(patch.column + 4, tile.columns); ++column) {
    for (int row = patch.top; row < patch.bottom; ++row) {
      if (llabs(row_places[row] - column_places[column]) <= distance) continue;
      tile.r.at<T>(row, column) = static_cast<T>(math::not_a_number);
    }
  }
}

template <class T>
__global__ void maxima_of(const __grid_constant__ ReducedTile from) {
  const Screened& screened = from.screened;
  if (screened.marks.counts != nullptr && *screened.marks.counts <= screened.most_marks) return;
  const auto strength = [&](int, int, T r) -> float {
    return sizeof(T) == 4 ? from.filter.strength(r) : __double2float_ru(from.filter.strength(r));
  };
  Patch(from.tile, blockIdx.x)
      .reduce<T, float>(from.tile, from.maxima, -static_cast<float>(math::infinity), strength,
                        [](float a, float b) { return fmaxf(a, b); });
}

/// Blocks that follow each other take one patch with different terms, and so share it in L2.
template <class T, class Sum>
__global__ void sum_patches(const __grid_constant__ ReducedTile from, const __grid_constant__ SomeTerms terms,
                            const __grid_constant__ SumStore store) {
  const int which = static_cast<int>(blockIdx.x) % terms.count;
  const Patch patch(from.tile, blockIdx.x / terms.count);
  const Sum floor = from.filter.floor<Sum>();
  math::with_constant(terms.term[which].kind, [&](auto kind) {
    const math::SumTerm term{kind.value, terms.term[which].parameter};
    const auto term_of = [&](int row, int column, T r) -> Sum {
      return from.tile.diagonal && column <= row ? 0 : term(Sum{r}, from.filter, floor);
    };
    patch.reduce<T, double>(from.tile, store.runs[which], Sum{0}, term_of, [](Sum a, Sum b) { return a + b; });
  });
}

/// A warp adds up the runs of one row, and then those of the column with the same index.
__global__ void add_to_totals(const __grid_constant__ ReducedTile from, const __grid_constant__ SomeTerms terms,
                              const __grid_constant__ SumStore store, bool symmetric) {
  const Index own = WarpTeam<>::index();
  const RunValues& runs = store.runs[blockIdx.y];
  const auto add = [&](Index row, Index first, Index end, auto run) {
    double sum = 0;
    WarpTeam<>{}.for_each(end - first, [&](Index index) { sum += run(first + index); });
    sum = WarpTeam<>{}.sum(sum);
    if (lane_index() == 0) store.totals[row * terms.total + terms.first + blockIdx.y] += sum;
  };
  // The fused product leaves the runs that lie left of the diagonal unset.
  if (own < from.tile.rows) {
    add(from.first_row + own, from.tile.diagonal ? own / patch_columns : 0, ceil_div(from.tile.columns, patch_columns),
        [&](Index run) { return runs.of_rows.at<double>(own, run); });
  }
  if (symmetric && own < from.tile.columns) {
    add(from.first_column + own, 0, ceil_div(from.tile.diagonal ? own : from.tile.rows, patch_rows),
        [&](Index run) { return runs.of_columns.at<double>(run, own); });
  }
}

}  // namespace

void hide_distant_pairs(const TileView& tile, const Index* row_places, const Index* column_places, Index distance,
                        cudaStream_t stream) {
  (tile.f64 ? hide<double> : hide<float>)<<<blocks_for_patches(tile), threads, 0, stream>>>(tile, row_places,
                                                                                            column_places, distance);
}

void find_maxima(const ReducedTile& from, cudaStream_t stream) {
  (from.tile.f64 ? maxima_of<double> : maxima_of<float>)<<<blocks_for_patches(from.tile), threads, 0, stream>>>(from);
}

void sum_runs(const ReducedTile& from, const SomeTerms& terms, bool unbounded, const SumStore& store,
              cudaStream_t stream) {
  const auto kernel = from.tile.f64 ? sum_patches<double, double>
                      : unbounded   ? sum_patches<float, double>
                                    : sum_patches<float, float>;
  kernel<<<blocks_for_patches(from.tile) * terms.count, threads, 0, stream>>>(from, terms, store);
}

void add_runs(const ReducedTile& from, const SomeTerms& terms, bool symmetric, const SumStore& store,
              cudaStream_t stream) {
  const Index lines = from.tile.rows > from.tile.columns ? from.tile.rows : from.tile.columns;
  add_to_totals<<<dim3(ceil_div(lines, warps), terms.count), threads, 0, stream>>>(from, terms, store, symmetric);
}

}  // namespace corr::kernels
