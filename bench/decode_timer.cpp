// Times each kernel that decodes a panel or finishes its integer products, by itself.
//
//     decode_timer [ROWS COLUMNS]

#include <fmt/core.h>

#include <corr/error.hpp>
#include <string>
#include <vector>

#include "core/range.hpp"
#include "decode.hpp"
#include "gpu/cuda.hpp"
#include "integer_moments.hpp"
#include "source/memory_source.hpp"

namespace corr {
namespace {

using kernels::IntegerRows;

/// Zeroed GPU memory, which is a valid input to every kernel here.
class Buffers {
 public:
  template <class T>
  T* take(Index count) {
    void* memory = owned_.emplace_back(gpu::allocate_device(count * Index{sizeof(T)})).get();
    gpu::check(cudaMemset(memory, 0, count * sizeof(T)), "clear memory");
    return static_cast<T*>(memory);
  }

 private:
  std::vector<gpu::DeviceMemory> owned_;
};

/// Prints the mean of several launches after a first one, and the rate at which they read and write `bytes`.
template <class Launch>
void time_kernel(const std::string& name, Index bytes, Launch launch) {
  constexpr int launches = 5;
  const gpu::Event begin = gpu::make_event();
  const gpu::Event end = gpu::make_event();
  launch();
  gpu::check(cudaEventRecord(begin.get()), "record an event");
  for (int index = 0; index < launches; ++index) launch();
  gpu::check(cudaGetLastError(), name);
  gpu::check(cudaEventRecord(end.get()), "record an event");
  gpu::check(cudaEventSynchronize(end.get()), name);
  float ms = 0;
  gpu::check(cudaEventElapsedTime(&ms, begin.get(), end.get()), "read an event");
  fmt::print("{:<40} {:8.3f} ms {:6.0f} GB/s\n", name, ms / launches, static_cast<double>(bytes) * launches / ms / 1e6);
}

void time_lines(Index rows, Index columns) {
  using enum ElementType;
  Buffers buffers;
  const Index cells = rows * columns;
  const void* encoded = buffers.take<float>(cells);
  const kernels::RawRows out{buffers.take<float>(cells), false, rows, columns, columns};
  for (const auto& [type, name] : {std::pair{i8, "int8"}, {bf16, "bfloat16"}, {f32, "float32"}}) {
    for (const bool column_major : {false, true}) {
      const kernels::EncodedLines lines{encoded, type, column_major, (column_major ? rows : columns) * bytes_of(type)};
      time_kernel(fmt::format("decode_lines, {} by {}", name, column_major ? "columns" : "rows"),
                  cells * (bytes_of(type) + 4), [&] { kernels::decode_lines(lines, out, nullptr); });
    }
  }
}

void time_entries(Index rows, Index columns) {
  constexpr Index cells_per_entry = 20;
  std::vector<kernels::WideEntry> entries(ceil_div(rows * columns, cells_per_entry));
  for (std::size_t index = 0; index < entries.size(); ++index) entries[index] = {index * cells_per_entry, 1};
  Buffers buffers;
  auto* encoded = buffers.take<kernels::WideEntry>(std::ssize(entries));
  const Index bytes = std::ssize(entries) * Index{sizeof(kernels::WideEntry)};
  gpu::check(cudaMemcpy(encoded, entries.data(), bytes, cudaMemcpyHostToDevice), "upload");
  const kernels::EncodedEntries list{encoded, false, std::ssize(entries), buffers.take<double>(columns), true};
  const kernels::RawRows out{buffers.take<double>(rows * columns), true, rows, columns, columns};
  time_kernel("decode_entries, 5% filled, log2p1", bytes + rows * columns * 8,
              [&] { kernels::decode_entries(list, out, nullptr); });
}

void time_integers(Index count, Index columns, bool genotypes) {
  Buffers buffers;
  const std::string kind = genotypes ? "genotypes" : "int8";
  const kernels::EncodedLines lines{buffers.take<std::int8_t>(count * columns),
                                    genotypes ? std::nullopt : std::optional(ElementType::i8), false,
                                    genotypes ? ceil_div(columns, 4) : columns};
  IntegerRows rows{.depth = round_up(columns, IntegerRows::alignment), .genotypes = genotypes};
  rows.data = buffers.take<std::int8_t>(count * rows.stride());
  rows.totals = buffers.take<kernels::IntegerTotals>(count);
  kernels::PanelView panel;
  panel.raw = {.rows = count, .columns = columns};
  panel.stats = buffers.take<math::RowStats>(count);
  panel.summary = buffers.take<kernels::PanelSummary>(1);
  time_kernel("decode_integers, " + kind, count * (lines.pitch_bytes + rows.depth),
              [&] { kernels::decode_integers(lines, count, columns, rows, nullptr); });
  time_kernel("measure_integers, " + kind, count * rows.depth * (genotypes ? 4 : 1),
              [&] { kernels::measure_integers(panel, rows, math::Moment::pearson, nullptr); });
  if (genotypes) return;

  const kernels::IntegerSide side{panel.stats, rows.totals};
  const kernels::IntegerSums sums{buffers.take<std::int32_t>(count * count), count, count, 1};
  const kernels::IntegerPart part{side, side, columns, 0, 0, count, count, sums};
  const kernels::TileView tile{count, count, false, false, {buffers.take<float>(count * count), count}, {}, {}};
  time_kernel("finish_integers", count * count * 8, [&] { kernels::finish_integers(part, tile, nullptr); });
}

}  // namespace
}  // namespace corr

int main(int count, char** words) try {
  const corr::Index rows = count == 3 ? std::stol(words[1]) : 2048;
  const corr::Index columns = count == 3 ? std::stol(words[2]) : 100'000;
  if ((count != 1 && count != 3) || rows < 1 || columns < 1)
    throw corr::UsageError("give ROWS and COLUMNS, or nothing");
  corr::time_lines(rows, columns);
  corr::time_entries(rows, columns);
  for (const bool genotypes : {false, true}) corr::time_integers(rows, columns, genotypes);
} catch (const std::exception& error) {
  fmt::print(stderr, "decode_timer: {}\n", error.what());
  return 1;
}
