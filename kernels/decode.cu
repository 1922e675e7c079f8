#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <numbers>
#include <type_traits>

#include "decode.hpp"
#include "precondition.hpp"
#include "squares.cuh"

namespace corr::kernels {
namespace {

// A format reads the value at a place of a line as an Out, which is float, double or, for small integers, int.

template <class Stored>
struct Numbers {
  template <class Out>
  __device__ static Out read(const std::uint8_t* line, Index place) {
    const Stored value = reinterpret_cast<const Stored*>(line)[place];
    if constexpr (std::is_arithmetic_v<Stored>) {
      return static_cast<Out>(value);
    } else {
      return static_cast<float>(value);
    }
  }
};

struct Booleans {
  template <class Out>
  __device__ static Out read(const std::uint8_t* line, Index place) {
    return line[place] != 0 ? 1 : 0;
  }
};

struct Genotypes {
  template <class Out>
  __device__ static Out read(const std::uint8_t* line, Index place) {
    const int code = line[place / 4] >> (place % 4 * 2) & 3;
    if (code != 1) return code == 0 ? 2 : 3 - code;
    if constexpr (std::is_integral_v<Out>) {
      return IntegerRows::uncalled;
    } else {
      return static_cast<Out>(math::not_a_number);
    }
  }
};

/// What the kernel is told of its input and output. The output is `width` wide, with zeros past `columns`.
struct Decoding {
  const std::uint8_t* lines;
  Index pitch_bytes;
  bool column_major;
  Index rows;
  Index columns;
  Plane out;
  Index width;
  int offset;
};

template <class Format, class Out>
__global__ void decode(Decoding job) {
  using Value = std::conditional_t<std::is_integral_v<Out>, int, Out>;
  __shared__ Value turned[Square::cells];
  const Square square(job.rows, job.width);
  square.for_each(!job.column_major, [&](Index i, Index j, int cell) {
    const std::uint8_t* line = job.lines + (job.column_major ? j : i) * job.pitch_bytes;
    turned[cell] = j < job.columns ? Format::template read<Value>(line, job.column_major ? i : j) - job.offset : 0;
  });
  __syncthreads();
  square.for_each(true, [&](Index i, Index j, int cell) { job.out.at<Out>(i, j) = static_cast<Out>(turned[cell]); });
}

/// Rows of bytes need no turning, and each thread stores 16 values at once.
template <class Format>
__global__ void decode_byte_rows(Decoding job) {
  const Index vectors = job.width / Index{sizeof(uint4)};
  const Index row = global_thread() / vectors;
  const Index first = global_thread() % vectors * Index{sizeof(uint4)};
  if (row >= job.rows) return;
  const std::uint8_t* line = job.lines + row * job.pitch_bytes;
  unsigned words[4]{};
#pragma unroll
  for (int k = 0; k < 16; ++k) {
    const int value = first + k < job.columns ? Format::template read<int>(line, first + k) - job.offset : 0;
    words[k / 4] |= (value & 0xffU) << (k % 4 * 8);
  }
  *reinterpret_cast<uint4*>(&job.out.at<std::int8_t>(row, first)) = {words[0], words[1], words[2], words[3]};
}

template <class Format, class Out>
void launch(const Decoding& job, cudaStream_t stream) {
  if (job.rows == 0 || job.width == 0) return;
  if constexpr (std::is_integral_v<Out>) {
    if (!job.column_major) {
      const Index threads = job.rows * job.width / Index{sizeof(uint4)};
      return decode_byte_rows<Format><<<ceil_div(threads, square_threads), square_threads, 0, stream>>>(job);
    }
  }
  decode<Format, Out><<<count_squares(job.rows, job.width), square_threads, 0, stream>>>(job);
}

using Launcher = void (*)(const Decoding&, cudaStream_t);

/// Null for a type that does not fit a byte.
template <class Out>
Launcher launcher_for_bytes(std::optional<ElementType> type) {
  return !type                          ? launch<Genotypes, Out>
         : type == ElementType::i8      ? launch<Numbers<std::int8_t>, Out>
         : type == ElementType::u8      ? launch<Numbers<std::uint8_t>, Out>
         : type == ElementType::boolean ? launch<Booleans, Out>
                                        : nullptr;
}

template <class Out>
Launcher launcher_for(std::optional<ElementType> type) {
  using enum ElementType;
  if (const Launcher launcher = launcher_for_bytes<Out>(type)) return launcher;
  // clang-format off
  switch (*type) {
    case f16: return launch<Numbers<__half>, Out>;
    case bf16: return launch<Numbers<__nv_bfloat16>, Out>;
    case f32: return launch<Numbers<float>, Out>;
    case f64: return launch<Numbers<double>, Out>;
    case i16: return launch<Numbers<std::int16_t>, Out>;
    case i32: return launch<Numbers<std::int32_t>, Out>;
    case i64: return launch<Numbers<std::int64_t>, Out>;
    case u16: return launch<Numbers<std::uint16_t>, Out>;
    case u32: return launch<Numbers<std::uint32_t>, Out>;
    case u64: return launch<Numbers<std::uint64_t>, Out>;
    default: return nullptr;
  }
  // clang-format on
}

template <class Entry, class Out>
__global__ void scatter(EncodedEntries entries, Out* cells, Index columns) {
  if (global_thread() >= entries.count) return;
  const Entry entry = static_cast<const Entry*>(entries.data)[global_thread()];
  double value = entry.value;
  if (entries.scales != nullptr) value *= entries.scales[entry.cell % columns];
  if (entries.log2p1) value = log1p(value) * std::numbers::log2e;
  cells[entry.cell] = static_cast<Out>(value);
}

template <class Out>
void launch_scatter(const EncodedEntries& entries, const RawRows& out, cudaStream_t stream) {
  constexpr int threads = 256;
  auto* cells = static_cast<Out*>(const_cast<void*>(out.data));
  cudaMemsetAsync(cells, 0, out.rows * out.columns * sizeof(Out), stream);
  if (entries.count == 0) return;
  const auto kernel = entries.narrow ? scatter<NarrowEntry, Out> : scatter<WideEntry, Out>;
  kernel<<<ceil_div(entries.count, threads), threads, 0, stream>>>(entries, cells, out.columns);
}

}  // namespace

void decode_lines(const EncodedLines& lines, const RawRows& out, cudaStream_t stream) {
  const Launcher launcher = out.f64 ? launcher_for<double>(lines.type) : launcher_for<float>(lines.type);
  require(launcher != nullptr, "the element type is known");
  launcher({static_cast<const std::uint8_t*>(lines.data),
            lines.pitch_bytes,
            lines.column_major,
            out.rows,
            out.columns,
            {const_cast<void*>(out.data), out.stride},
            out.columns,
            0},
           stream);
}

void decode_integers(const EncodedLines& lines, Index rows, Index columns, const IntegerRows& out,
                     cudaStream_t stream) {
  const Launcher launcher = launcher_for_bytes<std::int8_t>(lines.type);
  require(launcher != nullptr, "the values fit a byte");
  require(columns <= out.depth && out.depth % IntegerRows::alignment == 0, "integer rows are padded");
  launcher({static_cast<const std::uint8_t*>(lines.data),
            lines.pitch_bytes,
            lines.column_major,
            rows,
            columns,
            {out.data, out.stride()},
            out.depth,
            out.offset},
           stream);
}

void decode_entries(const EncodedEntries& entries, const RawRows& out, cudaStream_t stream) {
  require(out.stride == out.columns, "sparse entries go into packed rows");
  (out.f64 ? launch_scatter<double> : launch_scatter<float>)(entries, out, stream);
}

}  // namespace corr::kernels
