#pragma once

#include "math/common.hpp"

// Groups of threads that share one row or one pair. Their reductions are deterministic, and every member gets them.
namespace corr::kernels {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = 0xffffffff;

__host__ __device__ constexpr Index ceil_div(Index total, Index each) { return (total + each - 1) / each; }

template <class T>
__host__ __device__ constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

__device__ inline Index global_thread() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % warp_size); }

template <class Derived>
struct Team {
  template <class Visit>
  __device__ void for_each(Index count, Visit visit) const {
    const Derived& self = static_cast<const Derived&>(*this);
#pragma unroll 4
    for (Index k = self.member(); k < count; k += self.size()) visit(k);
  }
  /// Calls visit(k, load(k)), with several loads in flight: the compiler will not move one across a visit's branches.
  template <int InFlight, class Load, class Visit>
  __device__ void for_loaded(int count, Load load, Visit visit) const {
    const Derived& self = static_cast<const Derived&>(*this);
    for (int first = self.member(); first < count; first += InFlight * self.size()) {
      decltype(load(0)) loaded[InFlight];
#pragma unroll
      for (int step = 0; step < InFlight; ++step) loaded[step] = load(lesser(first + step * self.size(), count - 1));
#pragma unroll
      for (int step = 0; step < InFlight; ++step) {
        if (first + step * self.size() < count) visit(first + step * self.size(), loaded[step]);
      }
    }
  }
  template <class T>
  __device__ T sum(T value) const {
    return static_cast<const Derived&>(*this).reduce(value, [](T a, T b) { return a + b; });
  }
  template <class T>
  __device__ T max(T value) const {
    return static_cast<const Derived&>(*this).reduce(value, [](T a, T b) { return a < b ? b : a; });
  }
};

/// An aligned part of a warp.
template <int Width = warp_size>
struct WarpTeam : Team<WarpTeam<Width>> {
  __device__ static int size() { return Width; }
  __device__ static int member() { return static_cast<int>(threadIdx.x % Width); }
  __device__ static Index index() { return global_thread() / Width; }

  template <class T, class Combine>
  __device__ T reduce(T value, Combine combine) const {
    const unsigned mask = (whole_warp >> (warp_size - Width)) << (lane_index() - member());
    for (int step = Width / 2; step > 0; step /= 2) value = combine(value, __shfl_xor_sync(mask, value, step));
    return value;
  }
};

struct BlockTeam : Team<BlockTeam> {
  __device__ static int size() { return static_cast<int>(blockDim.x); }
  __device__ static int member() { return static_cast<int>(threadIdx.x); }
  __device__ static Index index() { return blockIdx.x; }

  /// The block must be a power of two of whole warps.
  template <class T, class Combine>
  __device__ T reduce(T value, Combine combine) const {
    __shared__ T of_warps[warp_size];
    const int warps = size() / warp_size;
    value = WarpTeam<>{}.reduce(value, combine);
    if (lane_index() == 0) of_warps[member() / warp_size] = value;
    __syncthreads();
    value = of_warps[lane_index() & (warps - 1)];
    __syncthreads();
    for (int step = warps / 2; step > 0; step /= 2) value = combine(value, __shfl_xor_sync(whole_warp, value, step));
    return value;
  }
};

}  // namespace corr::kernels
