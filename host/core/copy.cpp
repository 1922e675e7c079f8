#include "core/copy.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "core/bytes.hpp"
#include "core/precondition.hpp"

namespace corr {
namespace {

#ifdef __x86_64__
__attribute__((target("avx512f"))) void stream_whole_lines(std::byte* to, const std::byte* from, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += sizeof(__m512i)) {
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to + at), _mm512_loadu_si512(from + at));
  }
}

void stream_quarter_lines(std::byte* to, const std::byte* from, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at), _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
  }
}
#endif

void copy_bytes(void* destination, const void* source, std::size_t bytes, [[maybe_unused]] bool bypass_cache) {
  auto* to = static_cast<std::byte*>(destination);
  const auto* from = static_cast<const std::byte*>(source);
  std::size_t done = 0;
#ifdef __x86_64__
  if (bypass_cache && bytes >= 4 * std::size_t{cache_line}) {
    static const auto stream = __builtin_cpu_supports("avx512f") ? stream_whole_lines : stream_quarter_lines;
    const std::size_t head = -reinterpret_cast<std::uintptr_t>(to) % cache_line;
    done = bytes - (bytes - head) % cache_line;
    std::memcpy(to, from, head);
    stream(to + head, from + head, done - head);
  }
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

/// Non-temporal stores are weakly ordered. Without a fence, another thread could learn that the copy is done, and
/// still read the old values.
void fence_stores() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

/// Transposes a square of 16 bytes a side.
template <class T>
void transpose_square(const T* from, Index from_stride, T* to, Index to_stride) {
  using Words = std::int32_t __attribute__((vector_size(16)));
  const auto load = [&](Index row) {
    Words words;
    std::memcpy(&words, from + row * from_stride, sizeof words);
    return words;
  };
  const auto store_halves = [&](Index row, Words a, Words b) {
    const Words low = __builtin_shufflevector(a, b, 0, 1, 4, 5);
    const Words high = __builtin_shufflevector(a, b, 2, 3, 6, 7);
    std::memcpy(to + row * to_stride, &low, sizeof low);
    std::memcpy(to + (row + 1) * to_stride, &high, sizeof high);
  };
  const Words a = load(0);
  const Words b = load(1);
  if constexpr (sizeof(T) == 8) {
    store_halves(0, a, b);
  } else {
    const Words c = load(2);
    const Words d = load(3);
    store_halves(0, __builtin_shufflevector(a, b, 0, 4, 1, 5), __builtin_shufflevector(c, d, 0, 4, 1, 5));
    store_halves(2, __builtin_shufflevector(a, b, 2, 6, 3, 7), __builtin_shufflevector(c, d, 2, 6, 3, 7));
  }
}

template <class T>
void transpose(MatrixView<const T> from, T* to, Index to_stride) {
  constexpr Index side = 16 / sizeof(T);
  const Index whole_rows = from.rows / side * side;
  const Index whole_columns = from.columns / side * side;
  for (Index i = 0; i < whole_rows; i += side) {
    for (Index j = 0; j < whole_columns; j += side) {
      transpose_square(from.row(i) + j, from.row_stride, to + j * to_stride + i, to_stride);
    }
  }
  for (Index i = whole_columns == from.columns ? whole_rows : 0; i < from.rows; ++i) {
    for (Index j = i < whole_rows ? whole_columns : 0; j < from.columns; ++j) to[j * to_stride + i] = from.row(i)[j];
  }
}

}  // namespace

template <class T>
void copy_rows(MatrixView<const T> from, const RowAddress<T>& to, bool bypass_cache) {
  precondition(from.column_stride == 1, "each row to copy is contiguous");
  for (Index i = 0; i < from.rows; ++i) copy_bytes(to(i), from.row(i), from.columns * sizeof(T), bypass_cache);
  fence_stores();
}

template <class T>
void copy_transposed(MatrixView<const T> from, const RowAddress<T>& to, bool bypass_cache) {
  precondition(from.column_stride == 1, "each row to transpose is contiguous");
  // A strip one cache line wide is transposed into a buffer that stays in the L1 cache. Each of its columns is then one
  // long run, which the destination takes much faster than scattered values.
  constexpr Index width = cache_line / sizeof(T);
  constexpr Index height = 512;
  constexpr Index stride = height + width;
  alignas(cache_line) std::array<T, width * stride> strip;
  for (Index i = 0; i < from.rows; i += height) {
    for (Index j = 0; j < from.columns; j += width) {
      const MatrixView<const T> part{from.row(i) + j, std::min(height, from.rows - i),
                                     std::min(width, from.columns - j), from.row_stride};
      transpose(part, strip.data(), stride);
      for (Index k = 0; k < part.columns; ++k) {
        copy_bytes(to(j + k) + i, &strip[k * stride], part.rows * sizeof(T), bypass_cache);
      }
    }
  }
  fence_stores();
}

template void copy_rows(MatrixView<const float>, const RowAddress<float>&, bool);
template void copy_rows(MatrixView<const double>, const RowAddress<double>&, bool);
template void copy_rows(MatrixView<const std::int32_t>, const RowAddress<std::int32_t>&, bool);
template void copy_transposed(MatrixView<const float>, const RowAddress<float>&, bool);
template void copy_transposed(MatrixView<const double>, const RowAddress<double>&, bool);
template void copy_transposed(MatrixView<const std::int32_t>, const RowAddress<std::int32_t>&, bool);

}  // namespace corr
