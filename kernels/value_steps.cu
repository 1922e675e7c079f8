#include "teams.cuh"
#include "value_steps.hpp"

namespace corr::kernels {
namespace {

constexpr int threads = 256;

__device__ double value_at(const ResidentArray& array, Index row, Index column) {
  const Index offset = row * array.values.row_stride + column * array.values.column_stride;
  return array.f64 ? static_cast<const double*>(array.values.data)[offset]
                   : static_cast<const float*>(array.values.data)[offset];
}

__device__ Index picked(const Index* picks, Index place) { return picks != nullptr ? picks[place] : place; }

__global__ void __launch_bounds__(threads)
    write_steps(ResidentArray from, ValueSteps steps, ResidentArray to, unsigned* refused) {
  for (Index cell = global_thread(); cell < to.rows * to.columns; cell += Index{gridDim.x} * threads) {
    const Index row = cell / to.columns;
    const auto normalized = [&](Index column) {
      const double count = value_at(from, picked(steps.variables, row), picked(steps.observations, column));
      if (steps.amounts == nullptr) return count;
      const double amount = steps.amounts[steps.amounts_of_variables ? row : column];
      return steps.clr ? log1p(count) - amount : math::share_of_total(count, amount, steps.target);
    };
    const Index column = picked(steps.transformed, cell % to.columns);
    const double before = normalized(column);
    const double later = math::lag_of(steps.transform) > 0 ? normalized(column + 1) : before;
    const bool present = isfinite(before) && isfinite(later);
    const double value = present ? math::transformed(steps.transform, before, later) : math::not_a_number;
    if (present && !isfinite(value)) *refused = 1;
    if (to.f64) {
      static_cast<double*>(to.values.data)[cell] = value;
    } else {
      static_cast<float*>(to.values.data)[cell] = static_cast<float>(value);
    }
  }
}

/// A block adds up `rows_in_block` rows, with as many threads for each as that leaves. Neighbouring threads take
/// neighbouring rows, so 1 suits rows that lie together in memory, and more suit columns that do.
template <class Sums, class Add>
__global__ void __launch_bounds__(threads) add_up_rows(ResidentArray array, int rows_in_block, Add add, Sums* out) {
  __shared__ alignas(Sums) char storage[threads * sizeof(Sums)];
  Sums* parts = reinterpret_cast<Sums*>(storage);
  const int thread = static_cast<int>(threadIdx.x);
  const Index row = Index{blockIdx.x} * rows_in_block + thread % rows_in_block;
  Sums sums;
  for (Index k = thread / rows_in_block; k < array.columns && row < array.rows; k += threads / rows_in_block) {
    add(sums, value_at(array, row, k));
  }
  for (int half = threads / 2; half >= rows_in_block; half /= 2) {
    if (thread >= half && thread < 2 * half) parts[thread] = sums;
    __syncthreads();
    if (thread < half) sums.add(parts[thread + half]);
  }
  if (thread < rows_in_block && row < array.rows) out[row] = sums;
}

template <class Sums, class Add>
void launch_sums(const ResidentArray& array, Add add, Sums* out, cudaStream_t stream) {
  // Eight float32 values fill a sector of memory.
  const int rows_in_block = array.values.column_stride == 1 && array.columns > threads ? 1 : 8;
  add_up_rows<<<ceil_div(array.rows, rows_in_block), threads, 0, stream>>>(array, rows_in_block, add, out);
}

struct AddToTally {
  math::Summand summand;
  unsigned* negative;

  __device__ void operator()(math::Tally& tally, double value) const {
    if (value < 0 && isfinite(value)) *negative = 1;
    tally.add(math::Tally::of(value, summand));
  }
};

struct AddToScatter {
  __device__ void operator()(math::Scatter& scatter, double value) const { scatter.add(value); }
};

}  // namespace

void apply_steps(const ResidentArray& from, const ValueSteps& steps, const ResidentArray& to, unsigned* refused,
                 cudaStream_t stream) {
  constexpr Index most_blocks = 1 << 16;
  const Index blocks = lesser(ceil_div(to.rows * to.columns, threads), most_blocks);
  write_steps<<<blocks, threads, 0, stream>>>(from, steps, to, refused);
}

void tally_rows(const ResidentArray& array, math::Summand summand, math::Tally* out, unsigned* negative,
                cudaStream_t stream) {
  launch_sums(array, AddToTally{summand, negative}, out, stream);
}

void scatter_rows(const ResidentArray& array, math::Scatter* out, cudaStream_t stream) {
  launch_sums(array, AddToScatter{}, out, stream);
}

}  // namespace corr::kernels
