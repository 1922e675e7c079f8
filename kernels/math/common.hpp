#pragma once

#include <cmath>
#include <cstdint>

// kernels/math is the arithmetic that both backends compile, so that they agree by construction.
#ifdef __CUDACC__
#define CORR_HOST_DEVICE __host__ __device__ __forceinline__
#define CORR_UNROLL _Pragma("unroll")
#else
#define CORR_HOST_DEVICE inline
#define CORR_UNROLL _Pragma("GCC unroll 16")
#endif

namespace corr {
using Index = std::int64_t;
}

namespace corr::math {

inline constexpr double not_a_number = __builtin_nan("");
inline constexpr double infinity = __builtin_huge_val();

/// Limits r to [-1, 1] and keeps NaN.
template <class T>
CORR_HOST_DEVICE T clamp_correlation(T r) {
  return r > 1 ? T{1} : r < -1 ? T{-1} : r;
}

/// The place of the pair row < column in SciPy's condensed form.
CORR_HOST_DEVICE Index condensed_index(Index row, Index column, Index variables) {
  return row * (2 * variables - row - 1) / 2 + column - row - 1;
}

}  // namespace corr::math
