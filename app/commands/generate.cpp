#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numbers>

#include "commands/commands.hpp"
#include "files/text_options.hpp"
#include "formats/array/npy.hpp"
#include "formats/text/fields.hpp"
#include "runtime/runtime.hpp"
#include "terminal/console.hpp"
#include "terminal/progress_bar.hpp"
#include "terminal/signals.hpp"

namespace corr::app {
namespace {

/// The index-th number of the SplitMix64 stream that starts at `key`.
std::uint64_t draw(std::uint64_t key, std::uint64_t index) {
  std::uint64_t bits = key + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// The sum of four uniform numbers, with mean 0 and variance 1. A true Gaussian would need a logarithm, which is slow
/// and differs between math libraries.
double bell(std::uint64_t bits) {
  constexpr std::uint64_t quarter = 0xffff;
  const auto sum = static_cast<int>((bits & quarter) + (bits >> 16 & quarter) + (bits >> 32 & quarter) + (bits >> 48));
  return (sum - 2.0 * quarter) * (std::numbers::sqrt3 / quarter);
}

/// A row mixes its group's signal with noise of its own. A value depends only on the seed, the number of rows and its
/// place, so any thread can make any part.
class GroupedRow {
 public:
  GroupedRow(const GenerateRequest& request, Index row) {
    const auto group_size = static_cast<Index>(std::ceil(2 * std::sqrt(static_cast<double>(request.shape.rows))));
    signal_key_ = draw(draw(request.seed, 0), row / group_size);
    noise_key_ = draw(draw(request.seed, 1), row);
    const std::uint64_t traits = draw(draw(request.seed, 2), row);
    const double loading = 0.5 + 0.45 * static_cast<double>(traits >> 32) * 0x1p-32;
    signal_weight_ = traits % 5 == 0 ? -loading : loading;
    noise_weight_ = std::sqrt(1 - loading * loading);
  }

  double operator[](Index column) const {
    return signal_weight_ * bell(draw(signal_key_, column)) + noise_weight_ * bell(draw(noise_key_, column));
  }

 private:
  std::uint64_t signal_key_;
  std::uint64_t noise_key_;
  double signal_weight_;
  double noise_weight_;
};

/// Calls `visit(row, column, value)` for a run of cells in row-major order.
template <class T, class Visit>
void for_each_cell(const GenerateRequest& request, Range cells, Visit visit) {
  const Index width = request.shape.columns;
  for (Index row = cells.begin / width; row * width < cells.end; ++row) {
    const GroupedRow values(request, row);
    const Range columns{std::max<Index>(cells.begin - row * width, 0), std::min(cells.end - row * width, width)};
    for (Index column = columns.begin; column < columns.end; ++column)
      visit(row, column, static_cast<T>(values[column]));
  }
}

Range all_cells(const GenerateRequest& request) { return {0, request.shape.rows * request.shape.columns}; }

/// One buffer is filled while the other is written.
template <class T>
void write_array(OutputFile& file, const GenerateRequest& request, ThreadPool& pool, ProgressBar& bar) {
  constexpr Index chunk_cells = 1 << 20;
  constexpr Index task_cells = 1 << 15;
  const Range cells = all_cells(request);
  Matrix<T> buffers(2, std::min(chunk_cells, cells.size()));
  const auto write = [&](Index chunk) {
    const auto* bytes = reinterpret_cast<const char*>(&buffers(chunk % 2, 0));
    file.write({bytes, cells.piece(chunk, chunk_cells).size() * sizeof(T)});
  };
  const Index chunks = cells.pieces(chunk_cells);
  for (Index chunk = 0; chunk < chunks; ++chunk) {
    const Range some = cells.piece(chunk, chunk_cells);
    // Task 0 is the write, so that one wait covers it and the filling.
    pool.for_each(1 + some.pieces(task_cells), [&](Index task, int) {
      if (task == 0) return chunk > 0 ? write(chunk - 1) : void();
      const Range part = some.piece(task - 1, task_cells);
      T* out = &buffers(chunk % 2, part.begin - some.begin);
      for_each_cell<T>(request, part, [&](Index, Index, T value) { *out++ = value; });
    });
    bar.show(static_cast<double>(chunk) / static_cast<double>(chunks));
  }
  write(chunks - 1);
}

/// The most text for one value, with the name of a row before it.
constexpr Index cell_bytes = 2 * number_bytes + 4;

/// With names, so that it reads back without a flag.
template <class T>
void write_text(OutputFile& file, const GenerateRequest& request, const TextOptions& options, ThreadPool& pool) {
  const Index width = request.shape.columns;
  TextStream stream(file, options, gzip::Content::digits, pool);
  stream.write("variable");
  stream.write_each(
      width, [](Index) { return cell_bytes; },
      [&](Index column, char* out) { return fmt::format_to(out, "{}obs{}", options.separator, column); });
  const auto cut = [](Range cells, Index bytes) {
    const Index count = std::clamp<Index>(bytes / cell_bytes, 1, cells.size());
    return TextStream::Cut{count, count * cell_bytes};
  };
  stream.write(all_cells(request).size(), cut, [&](Range cells, char* out) {
    for_each_cell<T>(request, cells, [&](Index row, Index column, T value) {
      if (column == 0) out = fmt::format_to(out, "\nvar{}", row);
      *out++ = options.separator;
      out = put_number(value, out);
    });
    return out;
  });
  stream.write("\n");
  stream.finish();
}

std::string header_for(const GenerateRequest& request, Format format) {
  if (format == Format::bin) return make_bin_header(request.shape);
  return make_npy_header(npy_descr(element_type_of(request.dtype)),
                         fmt::format("({}, {})", request.shape.rows, request.shape.columns));
}

}  // namespace

void run_generate(const GenerateRequest& request) {
  const OutputFormat format = output_format(request.out);
  const double cells = static_cast<double>(request.shape.rows) * static_cast<double>(request.shape.columns);
  if (cells > 0x1p52) throw UsageError("--shape: that is more than 2^52 values; ask for fewer");
  const bool is_text = format.format == Format::text;
  const std::string header = is_text ? "" : header_for(request, format.format);
  const Index array_bytes = std::ssize(header) + all_cells(request).size() * bytes_of(request.dtype);
  const std::array planned{
      PlannedFile{request.out, is_text ? FileSize::of_text(cells, digits_of(request.dtype), format.gzip)
                                       : FileSize::exactly(static_cast<double>(array_bytes))}};
  OutputFile file(request.out);
  if (const auto shortage = find_shortage(planned); shortage && shortage->certain) {
    throw Error(shortage->message + "; make room, or ask for a smaller --shape");
  }

  const Runtime runtime(request.resources);
  ThreadPool pool(runtime.threads());
  with_type(request.dtype, [&]<class T>(T) {
    if (is_text) return write_text<T>(file, request, text_options(request.out, {pool, runtime.host_budget()}), pool);
    ProgressBar bar(!request.quiet);
    file.reserve(array_bytes);
    file.write(header);
    write_array<T>(file, request, pool, bar);
  });
  hold_off_signals();
  file.commit();
  if (request.quiet) return;
  say(fmt::format("wrote {} x {} {}: {} in {}", request.shape.rows, request.shape.columns,
                  numpy_name(element_type_of(request.dtype)), format_bytes(static_cast<double>(file.size())),
                  file.name()));
}

}  // namespace corr::app
